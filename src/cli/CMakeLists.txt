find_package(CLI11 REQUIRED)

spectrad_library(cli
    SOURCES
        bench.cpp
        check.cpp
        command_line.cpp
        ctl.cpp
        doctor.cpp
        info.cpp
        keygen.cpp
        run.cpp
        standard_output.cpp
    USES core analysis config diagnosis engine outputs pipeline report service sources
    LINKS CLI11::CLI11 cppzmq nlohmann_json::nlohmann_json)
add_subdirectory(analyze)
add_subdirectory(calibrate)
add_subdirectory(power)
add_subdirectory(watch)

# The parser is large, slow to compile, and runs once.
set_source_files_properties(command_line.cpp PROPERTIES
    COMPILE_DEFINITIONS SPECTRAD_VERSION="${PROJECT_VERSION}"
    COMPILE_OPTIONS -O1)

set_source_files_properties(bench.cpp PROPERTIES
    COMPILE_DEFINITIONS SPECTRAD_VERSION="${PROJECT_VERSION}")
set_source_files_properties(ctl.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(spectrad main.cpp)
target_link_libraries(spectrad PRIVATE spectrad_cli)
set_target_properties(spectrad PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS spectrad)
