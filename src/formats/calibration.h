#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/gain.h"

namespace spectrad {

/// A gain as it was asked of the radio. None for a source that has no overall gain.
using GainKey = std::optional<double>;

bool same_gain(GainKey a, GainKey b);

/// What turns dBFS into dBm at one frequency and gain.
struct LevelEntry {
    double frequency_hz = 0;
    GainKey gain_db;
    double offset_db = 0;
    /// Where in the passband it was measured, with no baseline: from -0.5 to 0.5 of the rate.
    double position = 0;

    bool operator==(const LevelEntry&) const = default;
};

/// A radio's response across its sample rate, relative to the middle.
struct Baseline {
    GainKey gain_db;
    /// Point i of n is at the position (i - n/2)/n, as the bins of an FFT are.
    std::vector<double> shape_db;

    double at(double position) const;
    bool operator==(const Baseline&) const = default;
};

/// All that is known of a radio's levels.
struct Calibration {
    std::optional<double> offset_db;  ///< Adds to the table's, if there is one.
    std::vector<LevelEntry> table;    ///< In ascending frequency.
    std::vector<Baseline> baselines;
    GainKey gain_db;           ///< The config's.
    bool staged_gain = false;  ///< The config sets single stages, which a new gain would undo.
    std::optional<double> sample_rate_hz;  ///< That of the measurements, if there are any.

    bool gives_dbm() const { return offset_db || !table.empty(); }
    /// The config's, unless the radio has been given another.
    GainKey gain_after(const std::optional<Gain>& retuned) const {
        return retuned ? retuned->db : gain_db;
    }
    /// Null if there is none.
    const Baseline* baseline_for(GainKey gain) const;

    // These throw InputError for what it does not cover.

    void require_rate(double rate_hz) const;
    /// The table reaches one sample rate beyond its first and last entries.
    void require_tuning(double center_hz, double rate_hz, GainKey gain) const;

    bool operator==(const Calibration&) const = default;
};

}  // namespace spectrad
