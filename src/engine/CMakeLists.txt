spectrad_library(engine
    SOURCES select_engine.cpp
    USES core)
add_subdirectory(cpu)
