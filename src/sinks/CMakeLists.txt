spectrad_library(sinks SMALL
    FAST iq/clip_renderer.cpp zmq/iq_sink.cpp zmq/spectra_sinks.cpp zmq/zmq_endpoint.cpp
    USES core dsp formats
    LINKS cppzmq ${CMAKE_DL_LIBS})
target_compile_definitions(spectrad_sinks PRIVATE SPECTRAD_VERSION="${PROJECT_VERSION}")

# libmosquitto is loaded at run time, so only its header is needed.
find_path(MOSQUITTO_INCLUDE_DIR mosquitto.h REQUIRED)
target_include_directories(spectrad_sinks SYSTEM PRIVATE ${MOSQUITTO_INCLUDE_DIR})
