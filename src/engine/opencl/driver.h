#pragma once

#include <memory>

#include "engine/gpu/driver.h"
#include "engine/gpu/kernel_cache.h"
#include "engine/opencl/device.h"

namespace spectrad::opencl {

/// `cache` may be null, and is used only while kernels are built.
std::unique_ptr<gpu::Driver> make_driver(const Device& device, gpu::ProgramCache* cache);

}  // namespace spectrad::opencl
