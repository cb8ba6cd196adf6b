#pragma once

#include <string>
#include <vector>

#include "panfrost/midgard/shader.h"

namespace spectrad::midgard {

struct JobReport {
    std::uint64_t shader = 0;  ///< Its GPU address, which tells a program's kernels apart.
    std::uint64_t groups = 0;
    std::uint32_t items = 0;  ///< In a group.
    std::uint32_t work_registers = 0;
    std::uint32_t local_bytes = 0;  ///< Of a group, rounded up to a power of two.
    std::uint32_t spill_bytes = 0;  ///< Of an item, likewise.
    std::uint64_t spill_accesses = 0;
    std::vector<BundleRuns> profile;
    bool cut = false;
    std::string error;  ///< Empty unless it failed.

    std::uint64_t bundles() const;
    std::uint64_t bundles(BundleKind kind) const;
};

/// `cut_short` is a reset in mid-job: half of the first job's groups run, and nothing after them.
enum class Extent { whole, cut_short };

/// Executes a chain's compute jobs, and reports on each. One that fails is the last.
std::vector<JobReport> run_chain(const Memory& memory, std::uint64_t first_job, Extent extent);

}  // namespace spectrad::midgard
