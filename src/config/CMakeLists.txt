find_package(yaml-cpp REQUIRED)
# The target was renamed in yaml-cpp 0.8.
if(TARGET yaml-cpp::yaml-cpp)
    set(yaml yaml-cpp::yaml-cpp)
else()
    set(yaml yaml-cpp)
endif()

spectrad_library(config SMALL
    USES core analysis engine engine/cpu formats sinks sources
    LINKS ${yaml} Boost::headers)
