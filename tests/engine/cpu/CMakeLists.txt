spectrad_test(cpu_engine
    SOURCES cpu_engine_test.cpp instruction_sets_test.cpp kernels_test.cpp
    LINKS spectrad_engine_cpu allocation_counter)
