#pragma once

#include <memory>

#include "engine/cpu/staging.h"
#include "engine/cpu/transform.h"
#include "engine/job.h"

namespace spectrad::cpu {

/// One thread's memory. The totals are in the order that suits the last pass.
struct Workspace {
    AlignedBuffer<float> scratch, totals;
    AlignedBuffer<float> staged;  ///< One frame, if the job needs any staged.
};

/// Power in the FFT's natural order. `max` and `min` are empty unless the job asks for them.
struct Traces {
    explicit Traces(const Job& job)
        : sum(job.size), max(job.with_max ? job.size : 0), min(job.with_min ? job.size : 0) {}
    AlignedBuffer<float> sum, max, min;
};

struct Footprint {
    std::uint64_t shared_bytes;  ///< The peak, which is during construction.
    std::uint64_t workspace_bytes;
};

/// Adds up the power of a job's frames. Threads share it, each with a workspace of its own.
class Periodogram {
public:
    static std::unique_ptr<Periodogram> make(const KernelSet& set, const Job& job);
    static Footprint footprint(const KernelSet& set, const Job& job);

    virtual ~Periodogram() = default;

    Workspace make_workspace() const;

    /// Adds `count` frames from `first` of the batch that lies in `slot`. Up to
    /// frame_overrun_bytes after the last are read, and have no effect.
    void add(const std::byte* slot, const Batch& batch, std::uint32_t first, std::uint32_t count,
             Workspace& workspace) const noexcept;

    /// Moves the totals into `traces`, joining them to what is there if `join`, and starts afresh.
    void drain(Workspace& workspace, Traces& traces, bool join) const noexcept;

protected:
    Periodogram(const Shape& shape, const Job& job, std::size_t scratch_floats);

    virtual void add_frame(const Frame& frame, Workspace& workspace) const noexcept = 0;

    static Role ending_for(const Job& job);
    const Job& job() const { return job_; }
    const Kernel& last_kernel() const { return last_; }
    /// Takes a transform's bins, in the order of the job's.
    void set_bins(std::span<const Bin> bins);

private:
    void clear(Workspace& workspace) const noexcept;

    Job job_;
    const Kernel& last_;
    std::uint32_t lanes_;
    std::size_t scratch_floats_, total_floats_;
    std::vector<std::uint32_t> places_;  ///< Of each bin among the totals.
    std::vector<float> gains_;
};

}  // namespace spectrad::cpu
