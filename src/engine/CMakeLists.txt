spectrad_library(engine
    SOURCES select_engine.cpp
    USES core)
add_subdirectory(cpu)
add_subdirectory(opencl)
add_subdirectory(gpu)
