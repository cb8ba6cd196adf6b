find_package(Boost 1.74 REQUIRED CONFIG)
find_package(yaml-cpp REQUIRED)
# The target was renamed in yaml-cpp 0.8.
if(TARGET yaml-cpp::yaml-cpp)
    set(yaml yaml-cpp::yaml-cpp)
else()
    set(yaml yaml-cpp)
endif()

spectrad_library(config
    SOURCES
        access_config.cpp
        calibration_config.cpp
        calibration_file.cpp
        config.cpp
        detect_config.cpp
        file_source_config.cpp
        keys.cpp
        live_source_config.cpp
        log_config.cpp
        output_config.cpp
        overrides.cpp
        pipeline_config.cpp
        section.cpp
        source_config.cpp
        sweep_config.cpp
        yaml_quotes.cpp
        yaml_reader.cpp
    USES core analysis engine outputs pipeline sources
    LINKS ${yaml} Boost::headers nlohmann_json::nlohmann_json)
spectrad_keep_small(config)
