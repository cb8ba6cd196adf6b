#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "diagnosis/findings.h"
#include "engine/gpu/crash_record.h"
#include "engine/gpu/kernel_cache.h"

namespace spectrad::diagnosis {
namespace {

/// After a self-test, which has made the folder if that can be done.
Finding examine_kernel_cache(const Machine& machine) {
    const auto folder = gpu::kernel_cache_folder();
    const int error = machine.access_error(machine.locate(folder));
    if (error == 0) return {"kernel_cache", "Kernel cache: " + folder.string()};
    return {"no_kernel_cache",
            fmt::format("Compiled kernels cannot be kept in '{}' ({}), so every start is slow.",
                        folder.string(), error_text(error)),
            "Set XDG_CACHE_HOME to a folder that this user can write."};
}

Findings examine_gpu(const Machine& machine, const GpuSetup& setup) {
    auto findings = examine_gpu_hardware(machine, setup.offers_gpu());
    // This user's record, and the service's.
    for (const auto& folder :
         std::set{gpu::kernel_cache_folder(), machine.locate("/var/cache/spectrad")})
        for (const auto& tested : setup.devices)
            if (const auto quarantine = gpu::quarantine_of(folder, tested.device.limits.name))
                findings.push_back(
                    {"gpu_crashed",
                     fmt::format("{}: {}.", tested.device.limits.name, quarantine->reason),
                     fmt::format("Try another release of the driver, or set 'backend: cpu'. "
                                 "Deleting {} ends the wait at the next start.",
                                 gpu::crash_record_in(folder).string())});
    return findings;
}

}  // namespace

std::vector<Section> examine(const Machine& machine, const DoctorSettings& settings) {
    const auto setup = explore_gpus(machine, settings.opencl_library, settings.progress);
    auto opencl = examine_opencl(machine, setup);
    if (std::ranges::any_of(setup.devices, [](const auto& it) { return it.failure.empty(); }))
        opencl.push_back(examine_kernel_cache(machine));
    settings.progress("Looking for radios");
    return {
        {"system", examine_system(machine)},
        {"gpu", examine_gpu(machine, setup)},
        {"gles", examine_gles(setup)},
        {"opencl", opencl},
        {"radios", examine_radios(machine, survey_radios())},
    };
}

}  // namespace spectrad::diagnosis
