#include "views/pictures/frequency_scale.h"

namespace spectrad::report {
namespace {

constexpr std::size_t most_panels = 6;

/// The stretches between those covered, the widest first. `covered` is sorted.
std::vector<Extent> holes_in(const std::vector<Extent>& covered) {
    std::vector<Extent> holes;
    double reached = covered.front().high;
    for (const auto& next : covered) {
        if (next.low > reached) holes.push_back({reached, next.low});
        reached = std::max(reached, next.high);
    }
    std::ranges::stable_sort(holes, std::greater{}, &Extent::size);
    return holes;
}

/// A hole is cut out if it is over half as wide as all that would be left. The largest such set
/// goes, since evenly spread ranges pass that test only together.
std::vector<Extent> holes_to_cut(std::vector<Extent> holes, double whole_hz) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < std::min(holes.size(), most_panels - 1); ++at) {
        whole_hz -= holes[at].size();
        if (holes[at].size() > whole_hz / 2) count = at + 1;
    }
    holes.resize(count);
    std::ranges::sort(holes, {}, &Extent::low);
    return holes;
}

}  // namespace

FrequencyScale::FrequencyScale(std::vector<Extent> covered, int columns, int spacing)
    : columns_{columns} {
    std::ranges::sort(covered, {}, &Extent::low);
    const Extent whole{covered.front().low, std::ranges::max(covered, {}, &Extent::high).high};
    panels_.push_back({whole});
    double shown_hz = whole.size();
    for (const auto& hole : holes_to_cut(holes_in(covered), whole.size())) {
        panels_.back().hz.high = hole.low;
        panels_.push_back({{hole.high, whole.high}});
        shown_hz -= hole.size();
    }

    // Each has room for its labels, and the rest is shared by width in hertz.
    const int count = static_cast<int>(panels_.size()), least = columns / 8;
    const int to_share = columns - spacing * (count - 1) - least * count;
    int left = 0;
    for (auto& panel : panels_) {
        panel.left = left;
        panel.width = least + static_cast<int>(to_share * std::min(panel.hz.size() / shown_hz, 1.));
        left += panel.width + spacing;
    }
    panels_.back().width = columns - panels_.back().left;
}

}  // namespace spectrad::report
