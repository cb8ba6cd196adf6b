#pragma once

#include "engine/gpu/driver.h"
#include "engine/gpu/plan.h"
#include "engine/gpu/schedule.h"

namespace spectrad::gpu {

/// The most that one dispatch may cost a Mali, in its instruction bundles. A T760 at its lowest
/// clock should need 60 to 125 ms for them, and Panfrost ends a job after 500.
inline constexpr std::uint64_t most_bundles_in_dispatch = 25'000'000;

/// The kernels of one job, and the dispatches that take a slot through them.
///
/// A slot holds a header and then the samples. The header has the batch's stamp, its schedule, and
/// a word for each group of each stage, to which that group copies the stamp as it ends. It ends
/// with the offsets and the shift, if the job has either.
/// The results are each partial's traces in natural order, and then stamps() copies of the stamp.
class Transform {
public:
    /// Builds the best variant whose kernels keep the device's limits. Throws if there is none, or
    /// if a buffer would be too large.
    Transform(const Limits& device, const Job& job, Compiler& compiler);

    const Job& job() const { return job_; }
    const Plan& plan() const { return plan_; }
    const BufferSizes& sizes() const { return sizes_; }
    std::size_t header_bytes() const { return header_bytes_; }
    std::size_t partial_floats() const { return std::size_t{trace_count(job_)} * job_.size; }
    std::size_t most_dispatches() const { return most_dispatches_; }
    std::uint32_t stamps(std::uint32_t partials) const;

    Schedule make_schedule() const;
    void write_header(const Batch& batch, const Schedule& schedule, std::uint32_t stamp,
                      std::byte* header) const;
    /// Allocates nothing if `work` has room for most_dispatches(). Batches share the scratch
    /// buffers and the rows, so they must run one after another.
    void lay_out(const Schedule& schedule, Work& work) const;

private:
    /// Lowers `variant` and returns false if a kernel cannot run as planned.
    bool build(Variant& variant, Compiler& compiler);
    void size_buffers();
    void size_dispatches();
    /// Pieces whose frames fit in the scratch buffers together go through all the stages. Returns
    /// the header's next free word.
    std::uint32_t add_round(const Schedule& schedule, std::uint32_t first_piece,
                            std::uint32_t end_piece, std::uint32_t stamps_at, Work& work) const;
    void add_in_parts(Dispatch whole, Work& work) const;
    void add_waits(Work& work) const;

    Limits device_;
    Job job_;
    Plan plan_{};
    std::uint32_t join_group_ = 0;
    std::uint32_t round_frames_;
    std::vector<std::uint32_t> groups_at_once_;  ///< For each kernel.
    std::size_t header_bytes_ = 0, most_dispatches_ = 0;
    BufferSizes sizes_;
};

}  // namespace spectrad::gpu
