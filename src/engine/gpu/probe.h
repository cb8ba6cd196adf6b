#pragma once

// Whatever is asked of a driver for the first time is asked in a child process, the probe. A
// driver that crashes or hangs takes only the probe with it, and one that is not chosen is never
// loaded into the daemon.

#include <functional>
#include <span>
#include <stop_token>

#include "engine/compute_settings.h"
#include "engine/gpu/survey.h"
#include "engine/job.h"

namespace spectrad::gpu {

/// Sets what the user has not in the environment that drivers read. Call it before any thread
/// starts.
void prepare_for_drivers();

/// The probe is this same program, so main() must make this call before any work. If the arguments
/// are a probe's, it does the probe's work and never returns.
void serve_probe_if_asked(int argc, const char* const* argv);

/// Reports on the libraries in order, until `is_enough` accepts one.
std::vector<LibraryReport> survey(std::span<const LibraryName> libraries,
                                  const std::function<bool(const LibraryReport&)>& is_enough,
                                  const std::stop_token& stop);

struct Trial {
    std::string failure;  ///< Empty if the device passed.
    bool hung = false;
    /// It failed with the cached kernels, and passed with new ones that may not have been saved.
    bool cache_is_suspect = false;
};

/// Builds the job's kernels, which leaves them in the cache, and runs the self-test.
Trial try_device(const DeviceReport& device, const Job& job, const CpuSettings& cpu,
                 const std::stop_token& stop);

}  // namespace spectrad::gpu
