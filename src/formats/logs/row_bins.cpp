#include "formats/logs/row_bins.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spectrad::logs {
namespace {

/// osmocom's rtl_power prints its last level twice.
bool ends_twice(std::span<const float> levels) {
    if (levels.size() < 2) return false;
    const float one = levels[levels.size() - 2], other = levels.back();
    return !(one < other || other < one);
}

/// That repeat follows an even number of bins, or a single one.
bool is_osmocom_count(std::size_t count) { return count % 2 == 1 || count == 2; }

/// hackrf_sweep gives a quarter of its FFT in a row: an odd number of bins, over 5 MHz.
bool is_hackrf(const Claim& claim, std::uint32_t bins) {
    const bool usual_row =
        bins % 2 == 1 && claim.high_hz - claim.low_hz == 5e6 && std::fmod(claim.low_hz, 1e6) == 0;
    return claim.count == 4.0 * bins && std::abs(claim.steps() - bins) < 0.5 &&
           (usual_row || claim.has_decimal_time);
}

}  // namespace

std::optional<Grid> band_of(const Claim& claim, std::span<const float> levels) {
    auto bins = static_cast<std::uint32_t>(levels.size());
    if (bins == 0) return std::nullopt;
    const double span_hz = claim.high_hz - claim.low_hz, steps = claim.steps();
    if (is_hackrf(claim, bins))  // It gives the edges of the bins.
        return Grid{claim.low_hz + span_hz / bins / 2, span_hz / bins, bins};

    const double doubt = steps * std::min(claim.step_error_hz / claim.step_hz, 0.05);
    const double surplus = bins - steps;
    // Some writers count the values in column 6, and cut the last hop short but not its edges.
    const bool short_hop = surplus < -0.5 && claim.count == bins;
    if (short_hop || std::abs(surplus) * claim.step_hz <= std::min(1.0, claim.step_hz / 2))
        return Grid{claim.low_hz, claim.step_hz, bins};
    if (surplus < -0.5 - doubt || surplus > 3.5 + doubt) return std::nullopt;

    // When osmocom's rtl_power crops, it prints up to two more levels than its edges span, besides
    // the repeat. They lie evenly about the tuning.
    const bool repeats = !claim.ends_on_last_bin && surplus > 0.5 - doubt &&
                         is_osmocom_count(bins) && ends_twice(levels);
    if (repeats) --bins;
    const double spanned = doubt < 0.5 ? std::round(steps) : bins - double(claim.ends_on_last_bin);
    const bool step_is_rounded = spanned > 0 && std::abs(spanned * claim.step_hz - span_hz) > 1;
    const double step_hz = step_is_rounded ? span_hz / spanned : claim.step_hz;
    const std::uint32_t below = bins / 2;
    return Grid{repeats ? claim.low_hz + span_hz / 2 - below * step_hz : claim.low_hz, step_hz,
                bins};
}

void restore_blanks(const Claim& claim, std::span<const std::size_t> blanks,
                    std::vector<float>& levels) {
    if (blanks.empty()) return;
    const auto count = levels.size();
    auto inner = static_cast<std::size_t>(std::ranges::lower_bound(blanks, count) - blanks.begin());
    const double steps = std::round(claim.steps());
    const auto is_whole = [&](std::size_t size) {
        const auto values = static_cast<double>(size);
        if (claim.ends_on_last_bin) return values == steps + 1;
        if (values > steps) return is_osmocom_count(size) && ends_twice(levels);
        return values == steps;
    };
    // Short of one level, osmocom's row has as many as the others' whole ones.
    const bool lacks_one = inner == 1 && static_cast<double>(count) == steps && is_whole(count + 1);
    const bool counted = claim.count == static_cast<double>(count);
    if ((is_whole(count) && !lacks_one) || counted) return;
    // Blanks at the end pad a short row to the longest, unless just the last level is missing.
    if (inner < blanks.size() && static_cast<double>(count + inner + 1) == steps) ++inner;

    std::vector<float> restored;
    restored.reserve(count + inner);
    auto from = levels.begin();
    for (const auto before : blanks.first(inner)) {
        const auto to = levels.begin() + static_cast<std::ptrdiff_t>(before);
        restored.insert(restored.end(), std::exchange(from, to), to);
        restored.push_back(NAN);
    }
    restored.insert(restored.end(), from, levels.end());
    levels = std::move(restored);
}

}  // namespace spectrad::logs
