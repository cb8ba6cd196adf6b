spectrad_test(pipeline
    SOURCES live_test.cpp pipeline_test.cpp rig.cpp sweep_plan_test.cpp sweep_test.cpp
    LINKS spectrad_pipeline allocation_counter)
