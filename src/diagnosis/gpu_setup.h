#pragma once

#include <optional>

#include "diagnosis/machine.h"
#include "engine/gpu/survey.h"

namespace spectrad::diagnosis {

/// A vendor's entry for the ICD loader.
struct IcdFile {
    std::string path;
    gpu::LibraryReport library;
};

struct TestedDevice {
    gpu::DeviceReport device;
    std::string failure;  ///< Empty if it passed the self-test.
};

/// What the drivers said.
struct GpuSetup {
    std::vector<gpu::LibraryReport> libraries;  ///< OpenCL's.
    std::vector<IcdFile> icd_files;
    std::vector<TestedDevice> devices;  ///< Each once, however many libraries offer it.
    std::optional<gpu::LibraryReport> egl;

    /// Whether `backend: auto` has a device to try.
    bool offers_gpu() const;
};

/// Asks every driver and tests every device, all in child processes. `library`, unless it is
/// empty, is the only one to try, and OpenCL's. `progress` is told of each slow step.
GpuSetup explore_gpus(const Machine& machine, const std::string& library,
                      const std::function<void(const std::string&)>& progress);

}  // namespace spectrad::diagnosis
