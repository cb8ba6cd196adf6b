#include "engine/gpu/plan.h"

#include <fmt/core.h>

#include <bit>
#include <stdexcept>

namespace spectrad::gpu {
namespace {

using Radices = std::vector<std::uint32_t>;

constexpr std::uint32_t points_per_padding = 16;
/// A tile's rows should each fill a cache line.
constexpr std::uint32_t fewest_columns_wanted = 8;
/// Small transforms share a desktop group until it has this many work-items.
constexpr std::uint32_t desktop_group_wanted = 64;

/// Divides `size` by the odd primes that have a butterfly, and returns them, largest first.
Radices take_odd_radices(std::uint32_t& size) {
    Radices radices;
    for (const std::uint32_t prime : {13U, 11U, 7U, 5U, 3U})
        for (; size % prime == 0; size /= prime) radices.push_back(prime);
    return radices;
}

bool has_only_small_primes(std::uint32_t size) {
    take_odd_radices(size);
    return std::has_single_bit(size);
}

std::uint32_t bluestein_length(std::uint32_t size) {
    std::uint32_t best = UINT32_MAX;
    for (const std::uint32_t odd : {1U, 3U, 5U})
        best = std::min(best, odd * std::bit_ceil(divide_up(2 * size - 1, odd)));
    return best;
}

std::uint32_t largest_divisor(std::uint32_t number, std::uint32_t limit) {
    std::uint32_t divisor = std::min(number, limit);
    while (number % divisor != 0) --divisor;
    return divisor;
}

/// Odd radices come first, so that the later strides are powers of two and hold whole pairs.
Radices midgard_radices(const Stage& stage) {
    std::uint32_t rest = stage.rows;
    Radices radices = take_odd_radices(rest);
    const std::uint32_t largest_last = stage.row_step == 1 ? 8 : 4;
    for (; rest > largest_last; rest /= 4) radices.push_back(4);
    if (rest > 1) radices.push_back(rest);
    return radices;
}

/// Odd radices come last, where they keep work-items on different banks without padding.
Radices desktop_radices(const Stage& stage) {
    std::uint32_t rest = stage.rows;
    Radices radices = take_odd_radices(rest);
    for (; rest > 16; rest /= 16) radices.insert(radices.begin(), 16);
    if (rest > 1) radices.insert(radices.begin(), rest);
    return radices;
}

Pass::Kind kind_of_pass(const Stage& stage, Family family, std::uint32_t radix,
                        std::uint32_t stride) {
    if (family == Family::midgard && radix <= 8) {
        const bool last = stage.row_step == 1;
        if (last && stride == 1 && radix % 4 == 0) return Pass::Kind::tail;
        if ((last ? stride : stage.columns) % 2 == 0) return Pass::Kind::pairs;
    }
    return radix % 2 == 1 ? Pass::Kind::odd : Pass::Kind::even;
}

void share_out(Stage& stage, const Variant& variant, const Radices& radices) {
    const std::uint32_t tile = stage.tile();
    if (variant.family == Family::midgard) {
        stage.items = std::min(variant.group, std::bit_ceil(divide_up(tile, 8U)));
        stage.lanes = variant.group / stage.items;
        return;
    }
    const std::uint32_t largest = *std::max_element(radices.begin(), radices.end());
    const std::uint32_t butterflies = tile / largest;
    const std::uint32_t trips = divide_up(butterflies, variant.group);
    stage.items = divide_up(butterflies, trips);
    stage.lanes = std::max(
        1U, std::min(desktop_group_wanted / stage.items, variant.tile_points / (tile + tile % 2)));
    stage.padded = stage.row_step == 1 && std::has_single_bit(tile);
}

Stage make_stage(std::uint32_t rows, std::uint32_t row_step, const Variant& variant) {
    Stage stage;
    stage.rows = rows;
    stage.row_step = row_step;
    stage.columns = largest_divisor(row_step, variant.tile_points / rows);
    const Radices radices =
        variant.family == Family::midgard ? midgard_radices(stage) : desktop_radices(stage);
    share_out(stage, variant, radices);
    std::uint32_t stride = stage.tile();
    for (const std::uint32_t radix : radices) {
        stride /= radix;
        const auto kind = kind_of_pass(stage, variant.family, radix, stride);
        const std::uint32_t points = kind == Pass::Kind::pairs ? 2 * radix : radix;
        stage.passes.push_back(
            {kind, radix, stride, divide_up(stage.tile() / points, stage.items)});
    }
    return stage;
}

/// Stages over columns split the frame until its blocks fit in local memory.
void add_transform(Plan& plan, const Variant& variant, Stage::Source source, Stage::Sink sink) {
    const std::size_t first = plan.stages.size();
    const std::uint32_t block = largest_divisor(plan.length, variant.tile_points);
    for (std::uint32_t span = plan.length; span > block;) {
        const std::uint32_t rows =
            largest_divisor(span / block, variant.tile_points / fewest_columns_wanted);
        span /= rows;
        plan.stages.push_back(make_stage(rows, span, variant));
    }
    plan.stages.push_back(make_stage(block, 1, variant));
    plan.stages[first].source = source;
    plan.stages.back().sink = sink;
}

/// Splits every position into one for each of `digits`, the next most significant of the bin.
void refine(std::vector<std::uint32_t>& bins, const std::vector<std::uint32_t>& digits) {
    const auto weight = static_cast<std::uint32_t>(bins.size());
    std::vector<std::uint32_t> finer;
    finer.reserve(bins.size() * digits.size());
    for (const std::uint32_t bin : bins)
        for (const std::uint32_t digit : digits) finer.push_back(bin + weight * digit);
    bins = std::move(finer);
}

}  // namespace

Variant best_variant(const Limits& device) {
    const bool desktop = device.dedicated_local_memory && device.largest_group >= 256 &&
                         device.name.find("Mali") == std::string::npos;
    Variant variant;
    variant.family = desktop ? Family::desktop : Family::midgard;
    variant.group =
        std::bit_floor(std::clamp<std::size_t>(device.largest_group, 1, desktop ? 256 : 64));
    std::uint64_t points = device.local_bytes / bytes_per_point;
    if (desktop) points = points * points_per_padding / (points_per_padding + 1);
    if (points < fewest_tile_points)
        throw std::runtime_error{
            fmt::format("{} has only {} bytes of local memory", device.name, device.local_bytes)};
    variant.tile_points = std::bit_floor(std::min<std::uint64_t>(points, variant.tile_points));
    variant.uniform_bytes = std::min(variant.uniform_bytes, device.uniform_bytes);
    return variant;
}

std::uint32_t Pass::output_in(std::uint32_t leg) const {
    if (kind == Kind::tail && radix == 4) return leg / 2 + 2 * (leg % 2);
    if (radix == 8 || radix == 16) return leg / (radix / 4) + 4 * (leg % (radix / 4));
    return leg;
}

std::uint32_t Stage::work_pairs() const {
    if (passes.size() == 1) return 0;
    return divide_up(tile() + (padded ? tile() / points_per_padding : 0), 2U);
}

bool Stage::only_pairs() const { return std::ranges::all_of(passes, &Pass::on_pairs); }

Plan make_plan(std::uint32_t size, const Variant& variant) {
    if (has_only_small_primes(size)) {
        Plan plan{variant.family, size, variant.uniform_bytes};
        add_transform(plan, variant, Stage::Source::windowed, Stage::Sink::power);
        return plan;
    }
    Plan plan{variant.family, bluestein_length(size), variant.uniform_bytes};
    add_transform(plan, variant, Stage::Source::chirped, Stage::Sink::filtered);
    add_transform(plan, variant, Stage::Source::points, Stage::Sink::power);
    return plan;
}

std::vector<std::uint32_t> bins_by_row(const Stage& stage) {
    std::vector<std::uint32_t> bins{0};
    for (const Pass& pass : stage.passes) {
        std::vector<std::uint32_t> outputs(pass.radix);
        for (std::uint32_t leg = 0; leg < pass.radix; ++leg) outputs[leg] = pass.output_in(leg);
        refine(bins, outputs);
    }
    return bins;
}

std::vector<std::uint32_t> bins_by_position(const Plan& plan) {
    std::vector<std::uint32_t> bins{0};
    for (const Stage& stage : plan.stages)
        if (bins.size() < plan.length) refine(bins, bins_by_row(stage));
    return bins;
}

std::vector<std::uint32_t> bins_by_place(const Plan& plan) {
    const Stage& last = plan.stages.back();
    const std::uint32_t tile = last.tile();
    // A desktop writes each tile leg by leg.
    const std::uint32_t legs = plan.family == Family::desktop ? last.passes.back().radix : 1;
    const auto bins = bins_by_position(plan);
    std::vector<std::uint32_t> placed(plan.length);
    for (std::uint32_t at = 0; at < plan.length; ++at)
        placed[at / tile * tile + at % legs * (tile / legs) + at % tile / legs] = bins[at];
    return placed;
}

}  // namespace spectrad::gpu
