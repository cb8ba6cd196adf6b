#pragma once

#include "diagnosis/gpu_setup.h"

namespace spectrad::diagnosis {

/// The files that the loader would read. Of each library, only the name is filled in.
std::vector<IcdFile> find_icd_files(const Machine& machine);

/// Whether the ICD loader is there, and knows of drivers that work.
Findings examine_loader(const Machine& machine, const GpuSetup& setup);

/// An OpenCL driver's error, and what usually mends it.
Finding driver_failure(const std::string& who, const std::string& error);

}  // namespace spectrad::diagnosis
