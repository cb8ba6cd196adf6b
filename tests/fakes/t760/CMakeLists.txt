add_library(t760 SHARED compiler.cpp control.cpp device.cpp kernel.cpp memory.cpp objects.cpp
                        pocl.cpp program.cpp queue.cpp)
target_include_directories(t760 PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(t760 PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_options(t760 PRIVATE -O0)
target_link_libraries(t760 PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# It is never unloaded, since threads may hang inside it.
target_link_options(t760 PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic)

# The default armv7 sysroot has no PoCL.
if(NOT CMAKE_CROSSCOMPILING)
    spectrad_test(t760 SOURCES t760_test.cpp LINKS t760)
    target_compile_definitions(t760_test PRIVATE CL_TARGET_OPENCL_VERSION=120)
    set_property(TEST t760 PROPERTY ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
endif()
