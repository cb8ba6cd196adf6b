target_sources(spectrad_cli PRIVATE
    calibrate.cpp
    listening.cpp
    measurements.cpp)
