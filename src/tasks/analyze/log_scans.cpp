#include "tasks/analyze/log_scans.h"

namespace spectrad::analyze {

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
    if (rows_.contains(row.band) || std::abs(time_s - last_row_s_) > 0.9 * period_s_ ||
        row.origin->levels != scan_.level_words)
        hand_over(time_s);
    if (rows_.empty()) scan_ = scan_of(row, time_s);
    rows_[row.band] = {time_s, {row.levels.begin(), row.levels.end()}};
    last_row_s_ = time_s;
}

void LogScans::hand_over(double next_s) {
    if (rows_.empty()) return;
    scan_.parts.clear();
    for (const auto& [band, row] : rows_)
        scan_.parts.push_back({band, row.second, row.second, row.first});
    scan_.observed_s = scan_.length_s = length_for(next_s - scan_.time_s);
    scan_.slack_s = per_stamp_ > 1 ? period_s_ : 1e-3;
    scan_.swept = rows_.size() > 1;
    visit_(scan_);
    rows_.clear();
}

double LogScans::length_for(double wait_s) {
    if (per_stamp_ > 1) return period_s_ / per_stamp_;
    // Stamps are in whole seconds, so a sweep may seem a second late.
    const bool in_time = wait_s <= std::max(1.5 * period_s_, period_s_ + 1);
    // Part of the input may have been logged at a slower pace than the rest.
    const bool steady = std::ranges::all_of(last_waits_s_, [&](double other_s) {
        return std::abs(other_s - wait_s) <= 1 + other_s / 20;
    });
    last_waits_s_ = {wait_s, last_waits_s_[0]};
    return wait_s > 0 && (in_time || steady) ? wait_s : period_s_;
}

}  // namespace spectrad::analyze
