#pragma once

#include "engine/compute_settings.h"
#include "engine/engine.h"

namespace spectrad::gpu {

/// Runs a known signal through an idle engine, and throws unless it matches the CPU engine.
void self_test(Engine& engine, const CpuSettings& cpu);

}  // namespace spectrad::gpu
