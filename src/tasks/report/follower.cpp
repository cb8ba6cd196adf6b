#include "tasks/report/follower.h"

namespace spectrad::occupancy {
namespace {

/// As `detect` has them: the mean frequency by power, and the width at 26 dB under the peak.
void describe(const Strip::Run& run, const Strip& strip, analyze::Signal& signal) {
    signal.peak_db = strip.peaks[run.strongest];
    double power = 0, moment = 0;
    auto wide = no_extent;
    for (auto bin = run.bins.first; bin < run.bins.end; ++bin) {
        const double under_db = signal.peak_db - strip.peaks[bin];
        if (under_db > 26) continue;
        const double share = std::pow(10, -under_db / 10);
        power += share;
        moment += share * strip.hz[bin];
        widen(wide, strip.hz[bin]);
    }
    signal.center_hz = moment / power;
    signal.bandwidth_hz = wide.size() + run.step_hz;
}

}  // namespace

void Follower::add(const Scan& scan, const Strip& strip) {
    if (std::abs(scan.time_s - end_s_) > slack_s_) finish();
    next_.clear();
    auto before = open_.begin();
    FrequencyRange continued{HUGE_VAL, -HUGE_VAL};
    for (const auto& run : strip.runs) {
        const FrequencyRange reach{strip.hz[run.bins.first] - run.step_hz * 0.6,
                                   strip.hz[run.bins.end - 1] + run.step_hz * 0.6};
        // A signal that splits stays one, and of signals that merge the oldest goes on.
        const bool is_split = reach.start_hz < continued.stop_hz;
        if (!is_split)
            next_.push_back(
                {reach, {.time_ns = std::llround(scan.time_s * 1e9), .peak_db = -HUGE_VAL}});
        auto& open = next_.back();
        open.reach.stop_hz = reach.stop_hz;
        for (; before != open_.end() && before->reach.start_hz < reach.stop_hz; ++before) {
            if (before->reach.stop_hz > reach.start_hz) {
                continued = before->reach;
                if (before->signal.time_ns <= open.signal.time_ns)
                    std::swap(before->signal, open.signal);
            }
            if (before->signal.duration_s > 0) emitters_.add(before->signal);
        }
        if (strip.peaks[run.strongest] > open.signal.peak_db) describe(run, strip, open.signal);
    }
    for (; before != open_.end(); ++before) emitters_.add(before->signal);
    open_.swap(next_);
    for (auto& [reach, signal] : open_) signal.duration_s += scan.observed_s;
    end_s_ = scan.end_s();
    slack_s_ = scan.slack_s;
}

const analyze::Emitters& Follower::finish() {
    for (const auto& open : open_) emitters_.add(open.signal);
    open_.clear();
    return emitters_;
}

}  // namespace spectrad::occupancy
