add_library(gpu_test_stream OBJECT stream.cpp)
target_link_libraries(gpu_test_stream PUBLIC test_support)

add_executable(run_batch run_batch.cpp)
target_link_libraries(run_batch PRIVATE spectrad_engine_choice test_oracle)

spectrad_test(gpu_plan SOURCES plan_test.cpp transform_test.cpp LINKS spectrad_engine_choice)
spectrad_test(gpu_guard
    SOURCES crash_record_test.cpp failover_test.cpp start_up_test.cpp
    LINKS spectrad_engine_choice gpu_test_stream allocation_counter)

# The default armv7 sysroot has no PoCL. The end-to-end tests' full suite covers that build.
if(NOT CMAKE_CROSSCOMPILING)
    spectrad_test(t760_engine
        SOURCES t760_engine_test.cpp
        LINKS spectrad_engine_choice gpu_test_stream t760)
    set_property(TEST t760_engine t760_engine_full
        PROPERTY ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
endif()
