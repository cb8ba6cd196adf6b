spectrad_library(engine_choice SMALL
    USES core engine engine/cpu engine/gles engine/gpu engine/opencl)
# engine/gpu knows no API, and leaves two functions for drivers.cpp to define.
target_link_libraries(spectrad_engine_gpu PRIVATE spectrad_engine_choice)
