spectrad_library(sinks USES core formats LINKS cppzmq)
