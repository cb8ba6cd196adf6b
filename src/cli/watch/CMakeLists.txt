target_sources(spectrad_cli PRIVATE
    watch.cpp)
