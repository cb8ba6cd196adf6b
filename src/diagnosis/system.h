#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/machine.h"

namespace spectrad::diagnosis {

/// The board, the operating system, the processor and the CPU engines that it can run.
Findings examine_system(const Machine& machine);

}  // namespace spectrad::diagnosis
