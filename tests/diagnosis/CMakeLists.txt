spectrad_test(diagnosis SOURCES diagnosis_test.cpp radios_test.cpp LINKS spectrad_diagnosis)
