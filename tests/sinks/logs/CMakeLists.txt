spectrad_test(logs SOURCES file_index_test.cpp log_output_test.cpp logs_test.cpp LINKS spectrad_sinks)

add_library(bad_block MODULE bad_block.c)
