spectrad_library(sources SMALL
    FAST live/driver_buffers.cpp playback.cpp simulated_source.cpp
    USES core formats
    LINKS cppzmq ${CMAKE_DL_LIBS})

# SoapySDR is loaded at run time, so only its headers are needed.
find_path(SOAPYSDR_INCLUDE_DIR SoapySDR/Device.h REQUIRED)
target_include_directories(spectrad_sources SYSTEM PUBLIC ${SOAPYSDR_INCLUDE_DIR})

spectrad_vectorise_loops(simulated_band.cpp)
set_source_files_properties(convert.cpp PROPERTIES COMPILE_OPTIONS -O3)
