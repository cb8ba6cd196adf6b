spectrad_library(sinks USES core dsp formats LINKS cppzmq)
