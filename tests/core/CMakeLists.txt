spectrad_test(core SOURCES oracle_test.cpp text_test.cpp units_test.cpp)
