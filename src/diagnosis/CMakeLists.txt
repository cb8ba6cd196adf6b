spectrad_library(diagnosis
    SOURCES bench.cpp doctor.cpp gpu_hardware.cpp machine.cpp measurement.cpp opencl_setup.cpp
            radio_survey.cpp radios.cpp system.cpp
    USES core engine sources)
