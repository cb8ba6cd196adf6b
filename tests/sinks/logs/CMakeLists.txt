spectrad_test(logs SOURCES log_output_test.cpp logs_test.cpp LINKS spectrad_sinks)

add_library(bad_block MODULE bad_block.c)
