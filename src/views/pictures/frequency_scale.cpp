#include "views/pictures/frequency_scale.h"

namespace spectrad::report {
namespace {

constexpr std::size_t most_panels = 6;

/// The stretches between those covered, the widest first. `covered` is sorted.
std::vector<FrequencyRange> holes_in(const std::vector<FrequencyRange>& covered) {
    std::vector<FrequencyRange> holes;
    double reached = covered.front().stop_hz;
    for (const auto& next : covered) {
        if (next.start_hz > reached) holes.push_back({reached, next.start_hz});
        reached = std::max(reached, next.stop_hz);
    }
    std::ranges::stable_sort(holes, std::greater{}, &FrequencyRange::span_hz);
    return holes;
}

/// A hole is cut out if it is over half as wide as all that would be left. The largest such set
/// goes, since evenly spread ranges pass that test only together.
std::vector<FrequencyRange> holes_to_cut(std::vector<FrequencyRange> holes, double whole_hz) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < std::min(holes.size(), most_panels - 1); ++at) {
        whole_hz -= holes[at].span_hz();
        if (holes[at].span_hz() > whole_hz / 2) count = at + 1;
    }
    holes.resize(count);
    std::ranges::sort(holes, {}, &FrequencyRange::start_hz);
    return holes;
}

}  // namespace

FrequencyScale::FrequencyScale(std::vector<FrequencyRange> covered, int columns, int spacing)
    : columns_{columns} {
    std::ranges::sort(covered, {}, &FrequencyRange::start_hz);
    const auto whole = spanning(covered);
    panels_.push_back({whole});
    double shown_hz = whole.span_hz();
    for (const auto& hole : holes_to_cut(holes_in(covered), whole.span_hz())) {
        panels_.back().band.stop_hz = hole.start_hz;
        panels_.push_back({{hole.stop_hz, whole.stop_hz}});
        shown_hz -= hole.span_hz();
    }

    // Each has room for its labels, and the rest is shared by width in hertz.
    const int count = static_cast<int>(panels_.size()), least = columns / 8;
    const int to_share = columns - spacing * (count - 1) - least * count;
    int left = 0;
    for (auto& panel : panels_) {
        panel.first = left;
        panel.columns =
            least + static_cast<int>(to_share * std::min(panel.band.span_hz() / shown_hz, 1.));
        left += panel.columns + spacing;
    }
    panels_.back().columns = columns - panels_.back().first;
}

}  // namespace spectrad::report
