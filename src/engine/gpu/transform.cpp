#include "engine/gpu/transform.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <numbers>
#include <stdexcept>

#include "engine/engine.h"
#include "engine/gpu/kernel_source.h"

namespace spectrad::gpu {
namespace {

constexpr std::size_t page_bytes = 4096;
/// Kernels index in 32 bits.
constexpr std::uint64_t largest_indexed_bytes = INT32_MAX;
/// All that OpenGL ES promises.
constexpr std::uint64_t most_groups_in_dispatch = 65'535;

/// On a Mali the scratch comes out of the board's memory. A desktop GPU needs far more work at once
/// to be busy.
std::uint64_t scratch_limit(const Limits& device) {
    if (device.unified_memory) return 16 << 20;
    return std::min<std::uint64_t>(device.global_bytes / 32, 1 << 30);
}

std::uint32_t groups_per_compute_unit(Family family) { return family == Family::desktop ? 8 : 4; }

/// No less than Mesa's code for the T760 executes for each point.
std::uint64_t bundles_per_point(const Job& job, const Stage& stage) {
    std::uint64_t bundles =
        stage.source == Stage::Source::windowed && stage.sink == Stage::Sink::power ? 8 : 24;
    if (stage.source != Stage::Source::points)
        bundles += (job.with_offsets ? 2 : 0) + (job.with_shift ? 20 : 0);
    for (const Pass& pass : stage.passes) bundles += pass.on_pairs() ? 5 : 16;
    return bundles;
}

}  // namespace

Transform::Transform(const Limits& device, const Job& job, Compiler& compiler)
    : device_{device}, job_{job}, round_frames_{job.slot_frames} {
    Variant variant = best_variant(device);
    while (!build(variant, compiler))
        if (variant.group == 0 || variant.tile_points < fewest_tile_points)
            throw std::runtime_error{fmt::format("no kernel keeps the limits of {}", device.name)};
    if (plan_.stages.size() > 1)
        round_frames_ = std::clamp<std::uint64_t>(
            scratch_limit(device) / (bytes_per_point * plan_.length), 1, job.slot_frames);
    size_dispatches();
    size_buffers();

    std::uint32_t kernel = 0;
    for (const Stage& stage : plan_.stages)
        compiler.set_tables(kernel++, make_tables(job, plan_, stage));
    compiler.set_tables(kernel, bins_by_place(plan_));
}

bool Transform::build(Variant& variant, Compiler& compiler) {
    plan_ = make_plan(job_.size, variant);
    join_group_ = variant.group;
    std::uint32_t kernel = 0;
    const auto fits = [&](const std::string& source, std::uint32_t group) {
        const KernelFit fit = compiler.build(kernel++, source);
        if (fit.largest_group < group) {
            // With fewer work-items the desktop kernels would only need more registers each.
            variant.family = Family::midgard;
            variant.group =
                std::bit_floor(std::min<std::size_t>(fit.largest_group, Variant{}.group));
            return false;
        }
        if (fit.local_bytes > device_.local_bytes) variant.tile_points /= 2;
        return fit.local_bytes <= device_.local_bytes;
    };
    for (const Stage& stage : plan_.stages)
        if (!fits(stage_source(device_.api, job_, plan_, stage), stage.group())) return false;
    return fits(join_source(device_.api, job_, plan_, join_group_), join_group_);
}

void Transform::size_dispatches() {
    const Schedule schedule = make_schedule();
    // Any two rounds in a row hold more frames than one can.
    const std::size_t rounds = 2 * std::size_t{divide_up(job_.slot_frames, round_frames_)};
    const auto add_kernel = [&](std::uint64_t bundles_in_group, std::size_t groups) {
        const std::uint64_t affordable = plan_.family == Family::desktop
                                             ? most_groups_in_dispatch
                                             : most_bundles_in_dispatch / bundles_in_group;
        groups_at_once_.push_back(
            std::clamp<std::uint64_t>(affordable, 1, most_groups_in_dispatch));
        most_dispatches_ += rounds + groups / std::bit_floor(groups_at_once_.back());
    };
    std::size_t words = header_first_frames + schedule.most_pieces() + schedule.most_partials() + 2;
    for (const Stage& stage : plan_.stages) {
        const std::size_t groups =
            std::size_t{schedule.most_pieces()} * (plan_.length / stage.tile()) / stage.lanes +
            rounds;
        add_kernel(bundles_per_point(job_, stage) * stage.tile() * stage.lanes *
                       schedule.most_frames_in_piece(),
                   groups);
        words += groups;
    }
    constexpr std::uint64_t bundles_per_item = 100, bundles_per_row = 20;
    add_kernel(
        (bundles_per_item + bundles_per_row * schedule.most_pieces_in_partial()) * join_group_,
        stamps(schedule.most_partials()));
    if (job_.with_offsets || job_.with_shift) words += 1 + std::size_t{2} * job_.slot_frames;
    header_bytes_ = divide_up(words * sizeof(std::uint32_t), page_bytes) * page_bytes;
}

void Transform::size_buffers() {
    const auto allowed = [&](std::uint64_t bytes) {
        const std::uint64_t limit = std::min(device_.largest_allocation, largest_indexed_bytes);
        if (bytes > limit)
            throw std::runtime_error{
                fmt::format("a buffer of {} MiB is needed, and {} allows {} MiB",
                            (bytes + (1 << 20) - 1) >> 20, device_.name, limit >> 20)};
        // GLSL reads whole words and vectors.
        return divide_up<std::uint64_t>(bytes, 16) * 16;
    };
    const Schedule schedule = make_schedule();
    const std::uint64_t samples = std::uint64_t{job_.slot_frames - 1} * job_.hop + job_.size;
    const std::uint64_t partials = schedule.most_partials(), pieces = schedule.most_pieces();
    sizes_.samples = allowed(header_bytes_ + samples * bytes_per_sample(job_.format));
    sizes_.results =
        allowed(sizeof(float) * (partials * partial_floats() + stamps(schedule.most_partials())));
    sizes_.rows = allowed(sizeof(float) * pieces * trace_count(job_) * plan_.length);
    for (std::size_t index = 0; index < sizes_.scratch.size() && index + 1 < plan_.stages.size();
         ++index)
        sizes_.scratch[index] = allowed(bytes_per_point * plan_.length * round_frames_);
}

std::uint32_t Transform::stamps(std::uint32_t partials) const {
    return divide_up(partials * (plan_.length / join_width(plan_)), join_group_);
}

Schedule Transform::make_schedule() const {
    const Stage& last = plan_.stages.back();
    const std::uint32_t groups = device_.compute_units * groups_per_compute_unit(plan_.family);
    return {job_, divide_up(groups * last.lanes, plan_.length / last.tile()), round_frames_};
}

void Transform::write_header(const Batch& batch, const Schedule& schedule, std::uint32_t stamp,
                             std::byte* header) const {
    if (job_.with_offsets || job_.with_shift) {
        auto* from_end = reinterpret_cast<float*>(header + header_bytes_);
        *--from_end =
            2 * std::numbers::pi_v<float> * batch.shift_bins / static_cast<float>(job_.size);
        for (std::uint32_t frame = 0; frame < batch.frames; ++frame) {
            *--from_end = batch.offset_of(frame).i;
            *--from_end = batch.offset_of(frame).q;
        }
    }
    static_assert(header_stamp == 0 && header_first_frames == 1);
    for (const auto words : {std::span<const std::uint32_t>{&stamp, 1}, schedule.first_frames(),
                             schedule.first_pieces()}) {
        std::memcpy(header, words.data(), words.size_bytes());
        header += words.size_bytes();
    }
}

void Transform::lay_out(const Schedule& schedule, Work& work) const {
    work.dispatches.clear();
    const std::uint32_t partials_at = header_first_frames + schedule.pieces() + 1;
    const std::uint32_t stamps_at = partials_at + schedule.partials() + 1;
    std::uint32_t stamps_end = stamps_at;
    for (std::uint32_t first = 0, end = 0; first < schedule.pieces(); first = end) {
        const std::uint32_t end_frame = schedule.first_frame(first) + round_frames_;
        while (end < schedule.pieces() && schedule.first_frame(end + 1) <= end_frame) ++end;
        stamps_end = add_round(schedule, first, end, stamps_end, work);
    }
    const std::uint32_t groups = stamps(schedule.partials());
    add_in_parts(
        {static_cast<std::uint32_t>(plan_.stages.size()),
         groups,
         join_group_,
         Place::rows,
         Place::results,
         {0, groups, partials_at, schedule.partials(), stamps_at, stamps_end, schedule.pieces()}},
        work);
    if (device_.is_panfrost()) add_waits(work);
    const std::size_t samples = job_.samples_in(schedule.first_frame(schedule.pieces()));
    work.sample_bytes = header_bytes_ + samples * bytes_per_sample(job_.format);
    work.result_bytes = sizeof(float) * (schedule.partials() * partial_floats() + groups);
}

std::uint32_t Transform::add_round(const Schedule& schedule, std::uint32_t first_piece,
                                   std::uint32_t end_piece, std::uint32_t stamps_at,
                                   Work& work) const {
    // Kernels add frame * step to these offsets in 32 bits, so the round starts the scratch.
    const std::uint32_t scratch_offset = 0U - schedule.first_frame(first_piece) * plan_.length;
    const auto samples_offset =
        static_cast<std::uint32_t>(header_bytes_ / bytes_per_sample(job_.format));
    Place input = Place::samples;
    for (std::uint32_t index = 0; index < plan_.stages.size(); ++index) {
        const Stage& stage = plan_.stages[index];
        const Place scratch = index % 2 == 0 ? Place::scratch_0 : Place::scratch_1;
        const Place output = stage.sink == Stage::Sink::power ? Place::rows : scratch;
        const std::uint32_t groups =
            divide_up((end_piece - first_piece) * (plan_.length / stage.tile()), stage.lanes);
        add_in_parts({index,
                      groups,
                      stage.group(),
                      input,
                      output,
                      {0, first_piece, end_piece, schedule.longest_piece(),
                       index == 0 ? samples_offset : scratch_offset,
                       index == 0 ? job_.hop : plan_.length, scratch_offset, stamps_at}},
                     work);
        stamps_at += groups;
        input = output;
    }
    return stamps_at;
}

/// Parts are a power of two, to which Panfrost rounds up their memory. Every kernel's first
/// argument is its first group.
void Transform::add_in_parts(Dispatch whole, Work& work) const {
    const std::uint32_t groups = whole.groups, most = groups_at_once_[whole.kernel];
    const std::uint32_t step = groups <= most ? groups : std::bit_floor(most);
    for (std::uint32_t first = 0; first < groups; first += step) {
        whole.groups = std::min(step, groups - first);
        whole.arguments[0] = first;
        work.dispatches.push_back(whole);
    }
}

/// Panfrost allocates local memory for every group of a dispatch on every core, and holds it until
/// the dispatch has run. The dispatches of the largest sizes would take 640 MiB at once.
void Transform::add_waits(Work& work) const {
    constexpr std::uint64_t most_held_bytes = 32 << 20, bytes_per_pair = 2 * bytes_per_point;
    std::uint64_t held = 0;
    for (Dispatch& dispatch : work.dispatches) {
        if (dispatch.kernel == plan_.stages.size()) return;
        const Stage& stage = plan_.stages[dispatch.kernel];
        const std::uint64_t bytes =
            std::bit_ceil(bytes_per_pair * stage.work_pairs() * stage.lanes) *
            std::bit_ceil(dispatch.groups) * device_.compute_units;
        dispatch.waits = held > 0 && held + bytes > most_held_bytes;
        held = (dispatch.waits ? 0 : held) + bytes;
    }
}

}  // namespace spectrad::gpu
