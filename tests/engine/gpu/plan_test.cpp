#include "engine/gpu/plan.h"

#include <random>

#include "engine/engine.h"
#include "engine/gpu/schedule.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::gpu;

namespace {

bool keeps_limits(std::uint32_t size, const Variant& variant) {
    const Plan plan = make_plan(size, variant);
    const bool padded = plan.length != size;
    std::uint64_t transformed = 1;
    for (const Stage& stage : plan.stages) {
        std::uint32_t rows = 1;
        for (const Pass& pass : stage.passes) rows *= pass.radix;
        const std::uint32_t allowed_pairs = variant.tile_points / 2 * (stage.padded ? 17 : 16) / 16;
        const bool lone_tail = stage.passes.front().kind == Pass::Kind::tail;
        if (rows != stage.rows || stage.group() > variant.group || lone_tail ||
            stage.work_pairs() * stage.lanes > allowed_pairs || plan.length % stage.tile() != 0)
            return false;
        transformed *= rows;
    }
    return padded ? plan.length >= 2 * size - 1 &&
                        transformed == std::uint64_t{plan.length} * plan.length
                  : transformed == size;
}

bool is_sound(const Schedule& schedule, const Job& job, const Batch& batch, std::uint32_t longest) {
    if (schedule.pieces() > schedule.most_pieces() ||
        schedule.partials() > schedule.most_partials() || schedule.longest_piece() > longest ||
        schedule.first_frame(schedule.pieces()) != batch.frames)
        return false;
    for (std::uint32_t piece = 0; piece < schedule.pieces(); ++piece) {
        const auto frames = schedule.first_frame(piece + 1) - schedule.first_frame(piece);
        if (frames == 0 || frames > schedule.longest_piece()) return false;
    }
    const auto spectrum_of = [&](std::uint32_t frame) {
        return (job.average - batch.lead + frame) / job.average;
    };
    for (std::uint32_t partial = 0; partial < schedule.partials(); ++partial) {
        const auto first = schedule.first_frame(schedule.first_piece(partial));
        const auto end = schedule.first_frame(schedule.first_piece(partial + 1));
        if (end - first > most_frames_in_partial || spectrum_of(first) != spectrum_of(end - 1))
            return false;
    }
    return true;
}

}  // namespace

TEST_CASE("a plan keeps its variant's limits") {
    const auto variant = GENERATE(Variant{}, Variant{Family::midgard, 4, fewest_tile_points},
                                  Variant{Family::desktop, 256, 4096},
                                  Variant{Family::desktop, 256, fewest_tile_points});
    std::vector<std::uint32_t> faulty;
    for (std::uint32_t size = smallest_fft_size; size <= largest_fft_size; size += 1 + size / 600)
        if (!keeps_limits(size, variant)) faulty.push_back(size);
    for (const auto size : {220'000U, 371'293U, 531'441U, 823'543U, 1'048'575U, 1'048'576U})
        if (!keeps_limits(size, variant)) faulty.push_back(size);
    CAPTURE(faulty);
    CHECK(faulty.empty());
}

TEST_CASE("only sizes with a prime above 13 are padded") {
    CHECK(make_plan(220'000, {}).length == 220'000);
    CHECK(make_plan(30'030, {}).length == 30'030);
    CHECK(make_plan(17, {}).length == 40);
    CHECK(make_plan(4096, {}).stages.size() == 1);
}

TEST_CASE("a Mali gets its own kernels whatever its driver says of local memory") {
    Limits device;
    device.largest_group = 256;
    device.local_bytes = 32'768;
    device.dedicated_local_memory = true;
    CHECK(best_variant(device).family == Family::desktop);
    CHECK(best_variant(device).tile_points == 2048);
    device.name = "Mali-T760 (Panfrost)";
    CHECK(best_variant(device).family == Family::midgard);
    CHECK(best_variant(device).group == 64);
    CHECK(best_variant(device).tile_points == 4096);
}

TEST_CASE("a schedule covers its batch and fits the room made for it") {
    std::mt19937 random{1};
    const auto up_to = [&](std::uint64_t most) {
        return static_cast<std::uint32_t>(1 + random() % most);
    };
    const auto any_scale = [&] { return up_to(1U << up_to(14)); };
    std::vector<int> faulty;
    for (int trial = 0; trial < 5000; ++trial) {
        Job job;
        job.slot_frames = any_scale();
        job.average = any_scale();
        const std::uint32_t longest = any_scale();
        Schedule schedule{job, up_to(40), longest};
        const Batch batch{trial % 2 ? job.slot_frames : up_to(job.slot_frames), up_to(job.average),
                          false, trial % 3 == 0};
        schedule.cut(batch);
        if (!is_sound(schedule, job, batch, longest)) faulty.push_back(trial);
    }
    CAPTURE(faulty);
    CHECK(faulty.empty());
}
