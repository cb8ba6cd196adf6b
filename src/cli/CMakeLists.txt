find_package(CLI11 REQUIRED)

spectrad_library(cli
    USES core analysis config diagnosis engine engine/choice engine/cpu engine/gpu formats receiver service
         sinks sources station views
    LINKS CLI11::CLI11 cppzmq nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(spectrad_cli PRIVATE SPECTRAD_VERSION="${PROJECT_VERSION}")

# The parser is large, slow to compile, and runs once.
set_source_files_properties(command_line.cpp ctl.cpp PROPERTIES COMPILE_OPTIONS -O1)
# Setting up is most of the code, and takes none of the time.
set_source_files_properties(
    analyze/analyze.cpp analyze/flags.cpp analyze/log_analysis.cpp analyze/log_origin.cpp
    analyze/log_set.cpp analyze/log_stamps.cpp analyze/recording_analysis.cpp analyze/results.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
