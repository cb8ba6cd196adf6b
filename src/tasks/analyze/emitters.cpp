#include "tasks/analyze/emitters.h"

#include <algorithm>

namespace spectrad::analyze {
namespace {

constexpr std::size_t most_emitters = 65'536;

}  // namespace

void Emitters::add(const Signal& signal) {
    const double reach_hz = signal.bandwidth_hz / 2;
    auto nearest = by_center_.end();
    double least_hz = HUGE_VAL;
    // Narrower emitters may lie between a signal and its own.
    constexpr int most_between = 8;
    auto at = by_center_.lower_bound(signal.center_hz);
    for (int back = 0; back <= most_between && at != by_center_.begin(); ++back) --at;
    for (int tried = 0; tried < 2 * most_between + 2 && at != by_center_.end(); ++tried, ++at) {
        const double off_hz = std::abs(at->first - signal.center_hz);
        if (off_hz >= least_hz || off_hz > reach_hz) continue;
        const double own_reach_hz = at->second.bandwidth_hz.value().value_or(0) / 2;
        const auto [narrower_hz, wider_hz] = std::minmax(reach_hz, own_reach_hz);
        if (off_hz > narrower_hz) continue;
        if (most_width_ratio_ > 0 && wider_hz > most_width_ratio_ * narrower_hz) continue;
        nearest = at;
        least_hz = off_hz;
    }
    if (nearest == by_center_.end()) {
        if (by_center_.size() == most_emitters) make_room();
        nearest = by_center_.emplace(signal.center_hz, Emitter{.strongest = signal,
                                                               .first_ns = signal.time_ns,
                                                               .latest_ns = signal.time_ns,
                                                               .end_ns = signal.time_ns});
    }

    auto node = by_center_.extract(nearest);
    auto& emitter = node.mapped();
    emitter.center_hz +=
        (signal.center_hz - emitter.center_hz) / static_cast<double>(++emitter.count);
    emitter.bandwidth_hz.add(signal.bandwidth_hz);
    emitter.duration_s.add(signal.duration_s);
    const auto seconds = [](std::int64_t ns) { return static_cast<double>(ns) / 1e9; };
    // A clock may have been set back.
    if (signal.time_ns < emitter.latest_ns) emitter.end_ns = signal.time_ns;
    if (signal.time_ns > emitter.latest_ns)
        emitter.period_s.add(seconds(signal.time_ns - emitter.latest_ns));
    emitter.on_air_s +=
        std::clamp(seconds(signal.end_ns() - emitter.end_ns), 0., signal.duration_s);
    emitter.first_ns = std::min(emitter.first_ns, signal.time_ns);
    emitter.latest_ns = signal.time_ns;
    emitter.end_ns = std::max(emitter.end_ns, signal.end_ns());
    if (signal.peak_db > emitter.strongest.peak_db) emitter.strongest = signal;
    node.key() = emitter.center_hz;
    by_center_.insert(std::move(node));
}

void Emitters::make_room() {
    std::vector<double> times_s;
    for (const auto& [hz, emitter] : by_center_) times_s.push_back(emitter.on_air_s);
    const auto quarter = times_s.begin() + most_emitters / 4;
    std::ranges::nth_element(times_s, quarter);
    dropped_ += std::erase_if(by_center_,
                              [&](const auto& entry) { return entry.second.on_air_s <= *quarter; });
}

std::vector<const Emitter*> Emitters::all() const {
    std::vector<const Emitter*> emitters;
    emitters.reserve(by_center_.size());
    for (const auto& [hz, emitter] : by_center_) emitters.push_back(&emitter);
    return emitters;
}

}  // namespace spectrad::analyze
