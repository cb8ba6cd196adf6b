find_package(CLI11 REQUIRED)

spectrad_library(cli
    USES core analysis config diagnosis engine engine/choice engine/cpu engine/gpu formats receiver service
         sinks sources station tasks views
    LINKS CLI11::CLI11 cppzmq nlohmann_json::nlohmann_json)
target_compile_definitions(spectrad_cli PRIVATE SPECTRAD_VERSION="${PROJECT_VERSION}")

# The parser is large, slow to compile, and runs once.
set_source_files_properties(command_line.cpp ctl.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(analyze.cpp measure.cpp recording_flags.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
