spectrad_library(diagnosis
    SOURCES bench.cpp doctor.cpp gpu_hardware.cpp machine.cpp measurement.cpp opencl_setup.cpp
            system.cpp
    USES core engine)
