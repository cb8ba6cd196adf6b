target_sources(spectrad_cli PRIVATE
    power.cpp)
target_sources(spectrad_config PRIVATE ${PROJECT_SOURCE_DIR}/src/config/log_config.cpp)
