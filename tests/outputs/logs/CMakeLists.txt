spectrad_test(logs SOURCES logs_test.cpp LINKS spectrad_outputs)
