#include "views/pictures/levels.h"

#include <optional>

namespace spectrad::report {
namespace {

constexpr float silence_db = -199.9F;
/// Below this lies only the rounding of float32.
constexpr double widest_db = 150;

/// The level that `share` of the levels lie under.
std::optional<double> quantile(std::span<const float> levels, double share) {
    std::vector<float> heard;
    heard.reserve(levels.size());
    for (const float level : levels)
        if (level > silence_db) heard.push_back(level);
    if (heard.empty()) return std::nullopt;
    const auto place = heard.begin() + static_cast<std::ptrdiff_t>(share * (heard.size() - 1));
    std::ranges::nth_element(heard, place);
    return *place;
}

Extent range_of(std::optional<double> low, std::optional<double> high, double narrowest_db) {
    if (!low || !high) return {-205, -180};
    const double bottom = std::max(*low, *high - widest_db);
    return {std::floor(bottom), std::ceil(std::max(*high, bottom + narrowest_db))};
}

}  // namespace

Extent colour_range(std::span<const float> cells, double narrowest_db) {
    return range_of(quantile(cells, 0.05), quantile(cells, 1), narrowest_db);
}

Extent trace_range(std::span<const float> mean, std::span<const float> max) {
    const auto range = range_of(quantile(mean, 0.005), quantile(max, 1), 10);
    const double margin = range.size() * 0.06;
    return {range.low - margin, range.high + margin};
}

Extent course_range(std::span<const float> mean, std::span<const float> max) {
    const Extent range{quantile(mean, 0).value_or(-200), quantile(max, 1).value_or(-200)};
    const double margin = std::max(range.size() * 0.06, (1 - range.size()) / 2);
    return {range.low - margin, range.high + margin};
}

Extent difference_range(std::span<const float> mean) {
    const Extent range{quantile(mean, 0).value_or(0), quantile(mean, 1).value_or(0)};
    const double margin = std::max(range.size() * 0.06, 0.01);
    return {range.low - margin, range.high + margin};
}

}  // namespace spectrad::report
