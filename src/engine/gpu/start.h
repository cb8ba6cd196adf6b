#pragma once

#include <memory>
#include <stop_token>

#include "engine/compute_settings.h"
#include "engine/engine.h"
#include "engine/gpu/survey.h"

namespace spectrad::gpu {

/// Tries the device in a probe and then here, and returns its engine behind failover to the CPU.
/// Throws if the device fails either time. One that has crashed of late is not touched: the engine
/// then starts on the CPU, and tries it when its time is up.
std::unique_ptr<Engine> start_gpu_engine(const DeviceReport& device, const Job& job,
                                         const ComputeSettings& compute,
                                         const std::stop_token& stop);

}  // namespace spectrad::gpu
