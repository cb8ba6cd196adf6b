spectrad_library(outputs
    SOURCES endpoint_address.cpp wire.cpp zmq_endpoint.cpp zmq_output.cpp
    USES core
    LINKS cppzmq)
