spectrad_library(analysis USES core dsp engine engine/cpu formats observers receiver sinks sources)

# Its sums are vectorised only if they may be reordered. NaN and infinity still pass through.
# GCC's inline copies of a block take longer than the arithmetic on it.
set_source_files_properties(sweep/hop_conditioner.cpp
    PROPERTIES COMPILE_OPTIONS "-O3;-funsafe-math-optimizations;-fno-builtin-memcpy")
