spectrad_test(outputs SOURCES event_pace_test.cpp LINKS spectrad_outputs)
add_subdirectory(logs)
