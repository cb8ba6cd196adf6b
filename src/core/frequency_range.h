#pragma once

namespace spectrad {

/// No frequency that a user gives may be further from 0.
inline constexpr double highest_frequency_hz = 1e13;

/// Both ends are part of it.
struct FrequencyRange {
    double start_hz = 0;
    double stop_hz = 0;

    double span_hz() const { return stop_hz - start_hz; }
    bool operator==(const FrequencyRange&) const = default;
};

}  // namespace spectrad
