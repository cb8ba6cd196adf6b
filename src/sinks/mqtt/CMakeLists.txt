find_path(MOSQUITTO_INCLUDE_DIR mosquitto.h REQUIRED)
spectrad_library(sinks_mqtt SMALL USES core formats sinks LINKS ${CMAKE_DL_LIBS})
target_include_directories(spectrad_sinks_mqtt SYSTEM PRIVATE ${MOSQUITTO_INCLUDE_DIR})
target_compile_definitions(spectrad_sinks_mqtt PRIVATE SPECTRAD_VERSION="${PROJECT_VERSION}")
