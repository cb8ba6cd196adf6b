#pragma once

#include "engine/opencl/device.h"

namespace spectrad::test {

/// The first device of the library that SPECTRAD_TEST_OPENCL names, by default PoCL's own.
const opencl::Device& test_device();

/// That device, described so that it gets a Mali-T760's kernels and slots.
opencl::Device as_mali();

/// That device, described so that it gets a desktop card's kernels and slots.
opencl::Device as_desktop();

}  // namespace spectrad::test
