target_sources(spectrad_engine PRIVATE
    checker.cpp child_process.cpp cpu_time.cpp crash_record.cpp discovery.cpp driver_thread.cpp
    failover.cpp gpu_engine.cpp kernel_cache.cpp kernel_source.cpp known_signal.cpp plan.cpp
    probe.cpp schedule.cpp self_test.cpp start.cpp tables.cpp transform.cpp)
target_link_libraries(spectrad_engine PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
list(JOIN kernel_files "," kernel_list)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.h)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DFILES=${kernel_list} -DOUTPUT=${embedded}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_kernels.cmake
    DEPENDS ${kernel_files} embed_kernels.cmake
    VERBATIM)
add_custom_target(embedded_kernels DEPENDS ${embedded})
add_dependencies(spectrad_engine embedded_kernels)
target_include_directories(spectrad_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
