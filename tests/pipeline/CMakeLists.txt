spectrad_test(pipeline
    SOURCES live_test.cpp pipeline_test.cpp rig.cpp
    LINKS spectrad_pipeline allocation_counter)
