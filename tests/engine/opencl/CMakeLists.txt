set(sources opencl_engine_test.cpp devices.cpp)
set(environment POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
if(NOT CMAKE_CROSSCOMPILING)
    spectrad_test(opencl_engine SOURCES ${sources} LINKS spectrad_engine_choice allocation_counter)
    set_property(TEST opencl_engine opencl_engine_full PROPERTY ENVIRONMENT ${environment})
elseif(SPECTRAD_ARCH STREQUAL armv7)
    # Only the full suite's sysroot has PoCL, and under qemu it takes 15 s over each program.
    add_executable(opencl_engine_test ${sources})
    target_compile_options(opencl_engine_test PRIVATE -O0)
    target_link_libraries(opencl_engine_test PRIVATE test_support spectrad_engine_choice allocation_counter)
    add_test(NAME opencl_engine_full COMMAND opencl_engine_test --warn NoAssertions [armv7])
    set_tests_properties(opencl_engine_full PROPERTIES
        LABELS full TIMEOUT 3600 ENVIRONMENT ${environment})
endif()
