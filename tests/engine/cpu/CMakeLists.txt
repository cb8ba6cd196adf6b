spectrad_test(cpu_engine SOURCES cpu_engine_test.cpp LINKS spectrad_engine)
