find_package(CLI11 REQUIRED)

spectrad_library(cli SMALL
    USES core analysis config diagnosis engine engine/choice engine/cpu engine/gpu formats receiver service
         sinks sources station tasks views
    LINKS CLI11::CLI11 cppzmq nlohmann_json::nlohmann_json)
target_compile_definitions(spectrad_cli PRIVATE SPECTRAD_VERSION="${PROJECT_VERSION}")
