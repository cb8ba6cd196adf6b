spectrad_library(analysis
    SOURCES averager.cpp calibration.cpp corrector.cpp decibels.cpp
    USES core)

if(SPECTRAD_ARCH STREQUAL armv7)
    # Without this GCC keeps vector arithmetic out of NEON, which flushes denormals.
    set_source_files_properties(decibels.cpp PROPERTIES COMPILE_OPTIONS -funsafe-math-optimizations)
endif()
add_subdirectory(detection)
