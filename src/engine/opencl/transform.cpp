#include "engine/opencl/transform.h"

#include <fmt/core.h>

#include <bit>

#include "engine/opencl/kernel_source.h"
#include "engine/opencl/tables.h"

namespace spectrad::opencl {
namespace {

constexpr std::uint64_t bytes_per_point = 8;

/// On a Mali the scratch comes out of the board's memory, and its size also bounds the time that
/// one dispatch takes. A desktop GPU needs far more work at once to be busy.
std::uint64_t scratch_limit(const Device& device) {
    if (device.unified_memory) return 16 << 20;
    return std::min<std::uint64_t>(device.global_bytes / 32, 1 << 30);
}

std::uint32_t groups_per_compute_unit(Family family) { return family == Family::desktop ? 8 : 4; }

void launch(const Library& cl, cl_command_queue queue, cl_kernel kernel, std::size_t groups,
            std::size_t group, Commands& commands, cl_event after = nullptr) {
    const std::size_t items = groups * group;
    commands.add("clEnqueueNDRangeKernel", [&](cl_event* event) {
        return cl.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, after ? 1 : 0,
                                         after ? &after : nullptr, event);
    });
}

}  // namespace

Transform::Transform(const Session& session, const Job& job, ProgramCache* cache)
    : session_{session}, job_{job}, round_frames_{job.slot_frames} {
    Variant variant = best_variant(session.device());
    while (!build(variant, cache))
        if (variant.group == 0 || variant.tile_points < fewest_tile_points)
            throw OpenclError{
                fmt::format("no kernel keeps the limits of {}", session.device().name)};

    for (const Stage& stage : plan_.stages)
        tables_.push_back(session.make_table(make_tables(job, plan_, stage)));
    const std::uint64_t frame_bytes = bytes_per_point * plan_.length;
    if (plan_.stages.size() > 1)
        round_frames_ = std::clamp<std::uint64_t>(scratch_limit(session.device()) / frame_bytes, 1,
                                                  job.slot_frames);
    for (std::size_t index = 0; index < scratch_.size() && index + 1 < plan_.stages.size(); ++index)
        scratch_[index] = session.make_buffer(CL_MEM_READ_WRITE, frame_bytes * round_frames_);
}

bool Transform::build(Variant& variant, ProgramCache* cache) {
    plan_ = make_plan(job_.size, variant);
    kernels_.clear();
    for (const Stage& stage : plan_.stages) {
        const BuiltKernel& built = kernels_.emplace_back(
            build_kernel(session_, stage_source(job_, plan_, stage), "stage", cache));
        if (built.largest_group < stage.group()) {
            // With fewer work-items the desktop kernels would only need more registers each.
            variant.family = Family::midgard;
            variant.group =
                std::bit_floor(std::min<std::size_t>(built.largest_group, Variant{}.group));
            return false;
        }
        if (built.local_bytes > session_.device().local_bytes) {
            variant.tile_points /= 2;
            return false;
        }
    }
    return true;
}

Schedule Transform::make_schedule() const {
    const Stage& last = plan_.stages.back();
    const std::uint32_t groups =
        session_.device().compute_units * groups_per_compute_unit(plan_.family);
    return {job_, divide_up(groups * last.lanes, plan_.length / last.tile()), round_frames_};
}

std::size_t Transform::most_commands() const {
    // Any two rounds in a row hold more frames than one can.
    const std::size_t rounds = 2 * std::size_t{divide_up(job_.slot_frames, round_frames_)};
    return rounds * plan_.stages.size();
}

void Transform::enqueue(cl_command_queue queue, const Schedule& schedule, cl_mem slot, cl_mem rows,
                        Commands& commands, cl_event after) const {
    for (Round round{0, 0}; round.end_piece < schedule.pieces();) {
        round.first_piece = round.end_piece;
        const std::uint32_t end_frame = schedule.first_frame(round.first_piece) + round_frames_;
        while (round.end_piece < schedule.pieces() &&
               schedule.first_frame(round.end_piece + 1) <= end_frame)
            ++round.end_piece;
        enqueue_round(queue, schedule, round, slot, rows, commands, after);
    }
}

void Transform::enqueue_round(cl_command_queue queue, const Schedule& schedule, Round round,
                              cl_mem slot, cl_mem rows, Commands& commands, cl_event after) const {
    // Kernels add frame * step to these offsets in 32 bits, so the round starts the scratch.
    const cl_uint scratch_offset = 0U - schedule.first_frame(round.first_piece) * plan_.length;
    const auto samples_offset =
        static_cast<cl_uint>(schedule.header_bytes() / bytes_per_sample(job_.format));
    cl_mem input = slot;
    for (std::size_t index = 0; index < plan_.stages.size(); ++index) {
        const Stage& stage = plan_.stages[index];
        cl_kernel kernel = kernels_[index].kernel.get();
        cl_mem output = stage.sink == Stage::Sink::power ? rows : scratch_[index % 2].get();
        set_arguments(session_.cl(), kernel, slot, input, output, tables_[index].get(),
                      round.first_piece, round.end_piece, schedule.longest_piece(),
                      index == 0 ? samples_offset : scratch_offset,
                      index == 0 ? job_.hop : plan_.length, scratch_offset);
        const std::uint32_t tiles =
            (round.end_piece - round.first_piece) * (plan_.length / stage.tile());
        launch(session_.cl(), queue, kernel, divide_up(tiles, stage.lanes), stage.group(), commands,
               after);
        input = output;
    }
}

DeviceJoin::DeviceJoin(const Session& session, const Transform& transform, ProgramCache* cache)
    : cl_{session.cl()},
      job_{transform.job()},
      length_{transform.plan().length},
      kernel_{build_kernel(session, join_source(), "join", cache)},
      places_{session.make_table(places_by_bin(transform.plan(), job_.size))} {}

void DeviceJoin::enqueue(cl_command_queue queue, const Schedule& schedule, cl_mem slot, cl_mem rows,
                         cl_mem partials, Commands& commands) const {
    set_arguments(cl_, kernel_.kernel.get(), slot, rows, places_.get(), partials,
                  schedule.partials_at(), schedule.partials(), length_, job_.size,
                  cl_uint{job_.with_max}, cl_uint{job_.with_min});
    const auto group = std::clamp<std::size_t>(kernel_.largest_group, 1, 256);
    launch(cl_, queue, kernel_.kernel.get(),
           divide_up(std::size_t{schedule.partials()} * job_.size, group), group, commands);
}

}  // namespace spectrad::opencl
