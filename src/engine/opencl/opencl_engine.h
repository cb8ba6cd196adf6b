#pragma once

#include <memory>

#include "engine/engine.h"
#include "engine/opencl/device.h"
#include "engine/opencl/error.h"
#include "engine/opencl/program_cache.h"

namespace spectrad::opencl {

/// An engine on that device, with its kernels built. `cache` may be null, and is used only here.
///
/// This call, submit() and collect() throw OpenclError on any failure, and may block for as long
/// as the driver does. After a throw the engine is good only for salvage() and to be destroyed;
/// until then the slots that were not submitted stay valid. It holds no frames back between
/// batches, honours Batch::frame_apart, and delivers nothing from a batch that failed.
std::unique_ptr<Engine> make_opencl_engine(const Device& device, const Job& job,
                                           ProgramCache* cache);

}  // namespace spectrad::opencl
