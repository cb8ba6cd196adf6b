#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnosis/machine.h"
#include "diagnosis/radio_survey.h"
#include "engine/gpu/survey.h"

namespace spectrad::diagnosis {

struct Finding {
    std::string id;    ///< Stable, for scripts: "no_icd_file".
    std::string text;  ///< A fact, or a problem's cause.
    std::string fix;   ///< Empty for a plain fact.

    bool is_problem() const { return !fix.empty(); }
};

using Findings = std::vector<Finding>;

struct Section {
    std::string name;
    Findings findings;
};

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

struct DoctorSettings {
    std::string opencl_library;  ///< The only one to try, or empty.
    std::function<void(const std::string&)> progress = [](const std::string&) {};
};

/// All that `spectrad doctor` reports. The findings' text is as the machine gave it.
std::vector<Section> examine(const Machine& machine, const DoctorSettings& settings);

/// The board, the operating system, the processor and the CPU engines that it can run.
Findings examine_system(const Machine& machine);

/// The device nodes through which a GPU could be reached.
std::vector<std::filesystem::path> gpu_nodes(const Machine& machine);

/// What the kernel offers: device nodes and their access, the driver, a container, the clock.
Findings examine_gpu_hardware(const Machine& machine, bool a_driver_offers_gpu);

/// The part of that which concerns the clock.
Findings examine_gpu_clock(const Machine& machine);

Findings examine_gles(const GpuSetup& setup);
/// The last says what `backend: auto` takes, of either API.
Findings examine_opencl(const Machine& machine, const GpuSetup& setup);

/// The files that the loader would read. Of each library, only the name is filled in.
std::vector<IcdFile> find_icd_files(const Machine& machine);

/// Whether the ICD loader is there, and knows of drivers that work.
Findings examine_loader(const Machine& machine, const GpuSetup& setup);

/// An OpenCL driver's error, and what usually mends it.
Finding driver_failure(const std::string& who, const std::string& error);

/// The radios that SoapySDR finds, and what stands in the way of each one on the USB bus.
Findings examine_radios(const Machine& machine, const RadioSurvey& survey);

}  // namespace spectrad::diagnosis
