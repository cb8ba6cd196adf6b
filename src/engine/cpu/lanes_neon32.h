#pragma once

#include "engine/cpu/kernels.h"

// The armv7 kernels are assembly, so they need no compiler flag: see generator/armv7.py.
namespace spectrad::cpu::neon32 {

inline constexpr SampleUnits sample_units{256, 256, 1, 1};

}  // namespace spectrad::cpu::neon32
