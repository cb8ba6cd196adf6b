target_sources(spectrad_cli PRIVATE
    calibrate.cpp)
