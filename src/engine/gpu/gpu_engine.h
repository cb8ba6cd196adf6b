#pragma once

#include <memory>

#include "engine/engine.h"
#include "engine/gpu/driver.h"

namespace spectrad::gpu {

/// The job as an engine on that device has it: its slots may be larger.
Job job_on(const Limits& device, Job job);

/// An engine that computes through the driver, with its kernels built.
///
/// This call, submit() and collect() throw on any failure, and may block for as long as the driver
/// does. After a throw the engine is good only for salvage() and to be destroyed; until then the
/// slots that were not submitted stay valid. It holds no frames back between batches, honours
/// Batch::frame_apart, and delivers nothing from a batch that failed or was cut short.
std::unique_ptr<Engine> make_gpu_engine(std::unique_ptr<Driver> driver, const Job& job);

}  // namespace spectrad::gpu
