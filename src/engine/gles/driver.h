#pragma once

#include "engine/gles/context.h"
#include "engine/gpu/driver.h"

namespace spectrad::gles {

/// Runs compute shaders on slots that stay mapped. Mesa keeps compiled shaders in a cache of its
/// own.
std::unique_ptr<gpu::Driver> make_driver(const Display& display);

}  // namespace spectrad::gles
