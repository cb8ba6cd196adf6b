# The armv7 build meets OpenGL ES on the T760 rig.
if(NOT CMAKE_CROSSCOMPILING)
    spectrad_test(gles_engine
        SOURCES gles_engine_test.cpp faulty_library.cpp
        LINKS spectrad_engine_choice gpu_test_stream allocation_counter)
    set_property(TEST gles_engine gles_engine_full
        PROPERTY ENVIRONMENT MESA_SHADER_CACHE_DIR=${PROJECT_BINARY_DIR}/mesa-cache)
endif()
