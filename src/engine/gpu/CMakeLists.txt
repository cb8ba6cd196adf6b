target_sources(spectrad_engine PRIVATE
    checker.cpp child_process.cpp cpu_time.cpp discovery.cpp driver_thread.cpp failover.cpp
    gpu_engine.cpp kernel_cache.cpp known_signal.cpp probe.cpp self_test.cpp survey.cpp)
target_link_libraries(spectrad_engine PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
