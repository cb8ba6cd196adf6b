spectrad_library(diagnosis
    SOURCES bench.cpp doctor.cpp gpu_hardware.cpp gpu_setup.cpp machine.cpp measurement.cpp
            opencl_loader.cpp radio_survey.cpp radios.cpp system.cpp
    USES core engine sources)
spectrad_keep_small(diagnosis)
