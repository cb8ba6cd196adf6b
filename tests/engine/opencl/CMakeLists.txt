spectrad_test(opencl_engine SOURCES opencl_engine_test.cpp devices.cpp
    LINKS spectrad_engine allocation_counter)
add_executable(print_kernels print_kernels.cpp)
target_link_libraries(print_kernels PRIVATE spectrad_engine)
