spectrad_test(watch SOURCES watch_test.cpp wire_reader_test.cpp LINKS spectrad_views)

# The example for users, with nothing but ZeroMQ. tests/end_to_end/test_examples.py runs it.
add_executable(example_subscriber ${PROJECT_SOURCE_DIR}/clients/cpp/subscriber.cpp)
target_link_libraries(example_subscriber PRIVATE PkgConfig::ZMQ)
set_target_properties(example_subscriber PROPERTIES CXX_STANDARD 17)
