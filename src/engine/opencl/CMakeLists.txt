find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
spectrad_library(engine_opencl USES core engine/gpu LINKS ${CMAKE_DL_LIBS})
target_include_directories(spectrad_engine_opencl SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR})
