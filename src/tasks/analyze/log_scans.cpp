#include "tasks/analyze/log_scans.h"

namespace spectrad::analyze {
namespace {

/// The pace at a wait is the median of it and so many on each side.
constexpr std::size_t neighbouring_waits = 3;

}  // namespace

Scan LogScans::scan_of(const logs::LogRow& row, double time_s) {
    return {.parts = {{row.band, row.levels, row.levels, time_s}},
            .time_s = time_s,
            .clock = row.utc ? Scan::Clock::utc : Scan::Clock::as_logged,
            .stamp_ns = std::llround(row.clock_s * 1e6) * 1000,
            .level_words = row.origin->levels};
}

void LogScans::add(const logs::LogRow& row, double time_s) {
    // Some writers stamp each hop, and not in the order of frequency. A row that is a whole period
    // late is of another tuning.
    if (sweeps_.empty() || sweeps_.back().rows.contains(row.band) ||
        std::abs(time_s - last_row_s_) > 0.9 * period_s_ ||
        row.origin->levels != sweeps_.back().scan.level_words) {
        if (!sweeps_.empty()) waits_s_.push_back(time_s - sweeps_.back().scan.time_s);
        if (sweeps_.size() > neighbouring_waits) hand_over_oldest();
        sweeps_.push_back({scan_of(row, time_s)});
    }
    sweeps_.back().rows[row.band] = {time_s, {row.levels.begin(), row.levels.end()}};
    last_row_s_ = time_s;
}

void LogScans::finish() {
    while (!sweeps_.empty()) hand_over_oldest();
}

void LogScans::hand_over_oldest() {
    auto& [scan, rows] = sweeps_.front();
    scan.parts.clear();
    for (const auto& [band, row] : rows)
        scan.parts.push_back({band, row.second, row.second, row.first});
    scan.observed_s = scan.length_s = length_of_oldest();
    scan.slack_s = per_stamp_ > 1 ? period_s_ : 1e-3;
    scan.swept = rows.size() > 1;
    visit_(scan);
    sweeps_.pop_front();
    if (past_ < neighbouring_waits)
        ++past_;
    else
        waits_s_.pop_front();
}

double LogScans::length_of_oldest() const {
    const double usual_s = period_s_ / per_stamp_;
    if (past_ >= waits_s_.size() || waits_s_[past_] <= 0) return usual_s;
    // Part of the input may have been logged at another pace than the rest.
    std::vector<double> near_s;
    for (const double wait_s : waits_s_) near_s.push_back(wait_s > 0 ? wait_s : period_s_);
    std::ranges::sort(near_s);
    const double pace_s = near_s[(near_s.size() - 1) / 2], wait_s = waits_s_[past_];
    // Stamps are in whole seconds, so a sweep may seem a second late.
    if (per_stamp_ > 1 && pace_s <= period_s_ + 1) return usual_s;
    return wait_s <= std::max(1.5 * pace_s, pace_s + 1) ? wait_s : pace_s;
}

}  // namespace spectrad::analyze
