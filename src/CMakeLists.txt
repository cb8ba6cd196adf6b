find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(ZLIB REQUIRED)

# Each may use only those before it.
foreach(folder core dsp formats sources receiver engine observers sinks analysis views config
               station service diagnosis tasks cli)
    add_subdirectory(${folder})
endforeach()

add_executable(spectrad main.cpp)
target_link_libraries(spectrad PRIVATE spectrad_cli)
set_target_properties(spectrad PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS spectrad)
