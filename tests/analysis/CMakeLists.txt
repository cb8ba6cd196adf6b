spectrad_test(analysis
    SOURCES
        conditioning_test.cpp dc_remover_test.cpp live_test.cpp pipeline_test.cpp rate_test.cpp
        rig.cpp splitter_test.cpp sweep_plan_test.cpp sweep_test.cpp
    LINKS spectrad_station allocation_counter)
# The longest under emulation, so it starts first.
set_tests_properties(analysis PROPERTIES COST 100)

spectrad_test(zoom SOURCES zoom_test.cpp LINKS spectrad_analysis)
