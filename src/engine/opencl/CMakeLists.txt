find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
target_include_directories(spectrad_engine SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR})
target_link_libraries(spectrad_engine PRIVATE ${CMAKE_DL_LIBS})
target_sources(spectrad_engine PRIVATE device.cpp error.cpp library.cpp)
