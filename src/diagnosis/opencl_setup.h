#pragma once

#include "diagnosis/finding.h"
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
struct OpenclSetup {
    std::vector<gpu::LibraryReport> libraries;
    std::vector<IcdFile> icd_files;
    std::vector<TestedDevice> devices;  ///< Each once, however many libraries offer it.

    bool offers_gpu() const;
};

/// The files that the loader would read. Of each library, only the name is filled in.
std::vector<IcdFile> find_icd_files(const Machine& machine);

/// Asks every driver and tests every device, all in child processes. `library`, unless it is
/// empty, is the only one to try. `progress` is told of each slow step.
OpenclSetup explore_opencl(const Machine& machine, const std::string& library,
                           const std::function<void(const std::string&)>& progress);

Findings examine_opencl(const Machine& machine, const OpenclSetup& setup);

}  // namespace spectrad::diagnosis
