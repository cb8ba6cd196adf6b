target_sources(spectrad_engine PRIVATE cpu_engine.cpp fast_sizes.cpp)
