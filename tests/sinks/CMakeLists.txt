spectrad_test(outputs SOURCES zmq_backlog_test.cpp LINKS spectrad_sinks)
add_subdirectory(logs)
