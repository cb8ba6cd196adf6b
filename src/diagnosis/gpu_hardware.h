#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/machine.h"

namespace spectrad::diagnosis {

/// The device nodes through which a GPU could be reached.
std::vector<std::filesystem::path> gpu_nodes(const Machine& machine);

/// What the kernel offers: device nodes and their access, the driver, a container, the clock.
Findings examine_gpu_hardware(const Machine& machine, bool a_driver_offers_gpu);

/// The part of that which concerns the clock.
Findings examine_gpu_clock(const Machine& machine);

}  // namespace spectrad::diagnosis
