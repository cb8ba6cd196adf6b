# The fuzz targets make their seeds with these too.
add_library(recording_support STATIC builders.cpp played.cpp)
target_include_directories(recording_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(recording_support PUBLIC spectrad_sources)

spectrad_test(recordings
    SOURCES foreign_test.cpp large_file_test.cpp name_test.cpp raw_test.cpp sigmf_test.cpp
        wav_test.cpp
    LINKS recording_support allocation_counter)
