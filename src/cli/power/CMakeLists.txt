target_sources(spectrad_cli PRIVATE
    power.cpp)
