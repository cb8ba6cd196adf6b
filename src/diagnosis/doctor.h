#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/machine.h"

namespace spectrad::diagnosis {

struct DoctorSettings {
    std::string opencl_library;  ///< The only one to try, or empty.
    std::function<void(const std::string&)> progress = [](const std::string&) {};
};

/// All that `spectrad doctor` reports. The findings' text is as the machine gave it.
std::vector<Section> examine(const Machine& machine, const DoctorSettings& settings);

}  // namespace spectrad::diagnosis
