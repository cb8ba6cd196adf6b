target_sources(spectrad_cli PRIVATE
    analyze.cpp)
