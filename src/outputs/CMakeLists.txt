spectrad_library(outputs
    SOURCES endpoint_address.cpp subscriber_links.cpp wire.cpp zmq_endpoint.cpp zmq_output.cpp
    USES core
    LINKS cppzmq)
