#pragma once

#include "engine/compute_settings.h"
#include "engine/cpu/kernels.h"

namespace spectrad::cpu {

/// The kernels for that instruction set, or null if this processor lacks it.
const KernelSet* kernels_for(InstructionSet instruction_set);

/// The cores that this process may run on.
unsigned usable_cores();

/// While it lasts, this thread takes denormal floats for zero. They lie far below the floor of a
/// spectrum, and can cost a hundred cycles apiece.
class FlushDenormals {
public:
    FlushDenormals();
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
    ~FlushDenormals();

private:
    unsigned long saved_;
};

}  // namespace spectrad::cpu
