target_sources(spectrad_pipeline PRIVATE
    hop_conditioner.cpp
    hopper.cpp
    stitcher.cpp
    sweep_plan.cpp)

# Its sums are vectorised only if they may be reordered. NaN and infinity still pass through.
# GCC's inline copies of a block take longer than the arithmetic on it.
set_source_files_properties(hop_conditioner.cpp TARGET_DIRECTORY spectrad_pipeline
    PROPERTIES COMPILE_OPTIONS "-O3;-funsafe-math-optimizations;-fno-builtin-memcpy")
