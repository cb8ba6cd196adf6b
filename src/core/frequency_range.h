#pragma once

namespace spectrad {

/// Both ends are part of it.
struct FrequencyRange {
    double start_hz = 0;
    double stop_hz = 0;

    bool operator==(const FrequencyRange&) const = default;
};

}  // namespace spectrad
