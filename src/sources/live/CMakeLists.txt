target_sources(spectrad_sources PRIVATE
    driver_buffers.cpp
    network.cpp
    rtl_sticks.cpp
    rtl_tcp_protocol.cpp
    rtl_tcp_source.cpp
    soapy_device.cpp
    soapy_drivers.cpp
    soapy_gains.cpp
    soapy_library.cpp
    soapy_radio.cpp
    soapy_source.cpp
    stream_tags.cpp
    udp_source.cpp
    zmq_source.cpp)

pkg_check_modules(ZeroMQ REQUIRED IMPORTED_TARGET GLOBAL libzmq)
# SoapySDR is loaded at run time, so only its headers are needed.
find_path(SOAPYSDR_INCLUDE_DIR SoapySDR/Device.h REQUIRED)
target_include_directories(spectrad_sources SYSTEM PUBLIC ${SOAPYSDR_INCLUDE_DIR})
target_link_libraries(spectrad_sources PRIVATE PkgConfig::ZeroMQ ${CMAKE_DL_LIBS})
