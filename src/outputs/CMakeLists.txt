spectrad_library(outputs
    SOURCES
        curve_keys.cpp
        endpoint_address.cpp
        subscriber_links.cpp
        wire.cpp
        zmq_context.cpp
        zmq_dialer.cpp
        zmq_endpoint.cpp
        zmq_output.cpp
    USES core
    LINKS cppzmq)
add_subdirectory(logs)
