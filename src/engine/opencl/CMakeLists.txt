find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
target_include_directories(spectrad_engine SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR})
target_sources(spectrad_engine PRIVATE
    device.cpp driver.cpp error.cpp kernels.cpp library.cpp program.cpp session.cpp)
