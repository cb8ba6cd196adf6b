target_sources(spectrad_cli PRIVATE
    destination.cpp
    device.cpp
    flags.cpp
    interval_output.cpp
    power.cpp
    resolution.cpp
    session.cpp)
