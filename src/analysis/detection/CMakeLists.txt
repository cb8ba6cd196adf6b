target_sources(spectrad_analysis PRIVATE
    band.cpp blobs.cpp channel_meter.cpp detector.cpp loops.cpp masks.cpp noise.cpp
    noise_floor.cpp tally.cpp tracker.cpp)

if(SPECTRAD_ARCH STREQUAL armv7)
    # Without this GCC keeps vector arithmetic out of NEON, which flushes denormals.
    set_source_files_properties(loops.cpp TARGET_DIRECTORY spectrad_analysis
        PROPERTIES COMPILE_OPTIONS -funsafe-math-optimizations)
endif()
