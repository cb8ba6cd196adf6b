spectrad_library(core
    SOURCES clock.cpp colour_map.cpp file_descriptor.cpp log.cpp text.cpp ticks.cpp unicode.cpp
        units.cpp window.cpp
    LINKS spdlog::spdlog)
target_link_libraries(spectrad_core PUBLIC fmt::fmt Threads::Threads)
