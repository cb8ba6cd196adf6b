#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/frequency_range.h"

namespace spectrad {

/// The spectrum that an alarm compares with.
struct Reference {
    std::string unit;        ///< "dB" if it is not known.
    std::vector<double> hz;  ///< Ascending, and at least two.
    std::vector<float> db;   ///< Finite.

    bool operator==(const Reference&) const = default;
};

/// docs/signals.md gives the meaning of each.
struct AlarmSettings {
    /// Alarms that name one file share it.
    struct SharedReference : std::shared_ptr<const Reference> {
        bool operator==(const SharedReference& other) const {
            return get() == other.get() || (*this && other && **this == *other);
        }
    };

    std::string name;
    std::optional<FrequencyRange> span;
    SharedReference reference;
    double threshold_db = 0;  ///< `above`, `below` or `over`.
    bool below = false;
    double hold_s = 0, hysteresis_db = 3;

    bool operator==(const AlarmSettings&) const = default;
};

}  // namespace spectrad
