find_package(ZLIB REQUIRED)

target_sources(spectrad_cli PRIVATE
    analyze.cpp
    collector.cpp
    excerpt.cpp
    flags.cpp
    log_analysis.cpp
    log_clock.cpp
    log_rows.cpp
    log_set.cpp
    log_text.cpp
    recording_analysis.cpp
    results.cpp)
target_link_libraries(spectrad_cli PRIVATE ZLIB::ZLIB)
