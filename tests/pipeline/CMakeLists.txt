spectrad_test(pipeline
    SOURCES
        conditioning_test.cpp live_test.cpp pipeline_test.cpp rate_test.cpp rig.cpp
        sweep_plan_test.cpp sweep_test.cpp
    LINKS spectrad_pipeline allocation_counter)
