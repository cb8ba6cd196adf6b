#pragma once

#include <array>

#include "engine/opencl/plan.h"
#include "engine/opencl/program.h"
#include "engine/opencl/schedule.h"

namespace spectrad::opencl {

/// The kernels of one job: from a slot on the device to one row of power for each piece. A row has
/// the plan's `length` values for each trace, as places_by_bin() tells.
class Transform {
public:
    /// Builds the best variant whose kernels keep their own limits.
    Transform(const Session& session, const Job& job, ProgramCache* cache);

    const Job& job() const { return job_; }
    const Plan& plan() const { return plan_; }
    std::uint64_t row_bytes() const { return sizeof(float) * trace_count(job_) * plan_.length; }

    Schedule make_schedule() const;
    /// The most commands that enqueue() adds.
    std::size_t most_commands() const;

    /// `slot` holds the schedule's header and then the samples. Calls share scratch buffers, so
    /// they must all use one in-order queue. The kernels wait for `after`, if it is given.
    void enqueue(cl_command_queue queue, const Schedule& schedule, cl_mem slot, cl_mem rows,
                 Commands& commands, cl_event after = nullptr) const;

private:
    /// Pieces whose frames fit in the scratch buffers together.
    struct Round {
        cl_uint first_piece, end_piece;
    };

    /// Lowers `variant` and returns false if a kernel cannot run as planned.
    bool build(Variant& variant, ProgramCache* cache);
    void enqueue_round(cl_command_queue queue, const Schedule& schedule, Round round, cl_mem slot,
                       cl_mem rows, Commands& commands, cl_event after) const;

    const Session& session_;
    Job job_;
    Plan plan_{};
    std::uint32_t round_frames_ = 0;
    std::vector<BuiltKernel> kernels_;
    std::vector<Buffer> tables_;
    std::array<Buffer, 2> scratch_;
};

/// Joins rows into partials on the device: for each, `size` values a trace in natural order.
class DeviceJoin {
public:
    DeviceJoin(const Session& session, const Transform& transform, ProgramCache* cache);

    std::uint64_t partial_bytes() const { return sizeof(float) * trace_count(job_) * job_.size; }

    void enqueue(cl_command_queue queue, const Schedule& schedule, cl_mem slot, cl_mem rows,
                 cl_mem partials, Commands& commands) const;

private:
    const Library& cl_;
    Job job_;
    cl_uint length_;
    BuiltKernel kernel_;
    Buffer places_;
};

}  // namespace spectrad::opencl
