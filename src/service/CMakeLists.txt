find_package(Boost 1.74 REQUIRED CONFIG)

spectrad_library(service
    SOURCES daemon.cpp preparation.cpp process_exit.cpp
    USES core config engine outputs pipeline sources
    LINKS Boost::headers)
