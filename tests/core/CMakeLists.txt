spectrad_test(core SOURCES files_test.cpp grid_test.cpp joining_test.cpp oracle_test.cpp text_test.cpp units_test.cpp)
