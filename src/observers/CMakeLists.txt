spectrad_library(observers USES core)
spectrad_vectorise(detection/loops.cpp)
