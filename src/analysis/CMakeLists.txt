spectrad_library(analysis USES core dsp engine engine/cpu formats observers receiver sinks sources)
spectrad_vectorise_loops(dc_remover.cpp)
