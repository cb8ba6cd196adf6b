spectrad_library(engine
    SOURCES drivers.cpp select_engine.cpp
    USES core
    LINKS ${CMAKE_DL_LIBS})
add_subdirectory(cpu)
add_subdirectory(opencl)
add_subdirectory(gles)
add_subdirectory(gpu)
