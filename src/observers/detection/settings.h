#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/frequency_range.h"

namespace spectrad {

inline constexpr double usual_threshold_db = 10;

struct ChannelSettings {
    std::string name;
    FrequencyRange span;

    bool operator==(const ChannelSettings&) const = default;
};

/// docs/signals.md gives the meaning of each, and what is chosen where one is not set.
struct DetectSettings {
    std::optional<double> threshold_db;
    double hysteresis_db = 3;
    double min_duration_s = 0;
    std::optional<double> max_pause_s;
    std::optional<double> join_hz;
    std::optional<double> floor_width_hz;
    std::uint32_t max_open = 4096;
    std::vector<FrequencyRange> ignored;
    std::vector<ChannelSettings> channels;
    double occupancy_window_s = 60;

    bool operator==(const DetectSettings&) const = default;
};

}  // namespace spectrad
