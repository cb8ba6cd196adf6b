find_package(ZLIB REQUIRED)

target_sources(spectrad_cli PRIVATE
    analyze.cpp
    collector.cpp
    excerpt.cpp
    flags.cpp
    log_analysis.cpp
    log_bins.cpp
    log_clock.cpp
    log_excerpt.cpp
    log_origin.cpp
    log_rows.cpp
    log_set.cpp
    log_stamps.cpp
    log_text.cpp
    log_twins.cpp
    recording_analysis.cpp
    results.cpp
    time_range.cpp)
target_link_libraries(spectrad_cli PRIVATE ZLIB::ZLIB)

# Setting up is most of the code, and takes none of the time.
set_source_files_properties(
    analyze.cpp flags.cpp log_analysis.cpp log_origin.cpp log_set.cpp log_stamps.cpp
    recording_analysis.cpp results.cpp
    TARGET_DIRECTORY spectrad_cli PROPERTIES COMPILE_OPTIONS -Os)
