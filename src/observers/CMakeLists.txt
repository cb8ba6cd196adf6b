spectrad_library(observers USES core)
spectrad_vectorise(loops.cpp)
