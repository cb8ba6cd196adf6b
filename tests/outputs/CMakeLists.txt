spectrad_test(outputs SOURCES zmq_backlog_test.cpp LINKS spectrad_outputs)
add_subdirectory(logs)
