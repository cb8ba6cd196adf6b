spectrad_library(sources
    SOURCES
        dc_remover.cpp
        file_source.cpp
        make_source.cpp
        paced_source.cpp
        sample_reader.cpp
        simulated_source.cpp
    USES core)
add_subdirectory(live)
add_subdirectory(recordings)
