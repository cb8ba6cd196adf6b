#pragma once

#include "tasks/report/thresholds.h"

namespace spectrad::occupancy {

/// Some neighbouring bins of a strip.
struct Bins {
    std::uint32_t first = 0, end = 0;

    bool operator==(const Bins&) const = default;
};

/// A scan's bins within --span as one ascending row, and the signals in it.
class Strip {
public:
    /// Where no bin is missing.
    struct Stretch {
        Bins bins;
        FrequencyRange edges;
        double step_hz = 0;
    };
    /// Bins of which one is over the threshold, and none is more than 3 dB under it.
    struct Run {
        Bins bins;
        std::uint32_t strongest = 0;
        double step_hz = 0;
    };

    Strip(const Request& request, Thresholds& source)
        : span_{request.span.value_or(Extent{-HUGE_VAL, HUGE_VAL})}, source_{source} {}

    /// True if its bins or their thresholds are not those of the last.
    bool take(const Scan& scan);

    /// Most of its levels are over the threshold.
    bool is_crowded() const;

    /// Those whose centres are in the range, or else the nearest one of the stretch.
    Bins bins_in(FrequencyRange range, const Stretch& stretch) const;

    std::vector<Grid> grids;  ///< Of the bins, in turn.
    std::vector<Stretch> stretches;
    std::vector<double> hz;
    std::vector<float> thresholds, levels, peaks;
    std::vector<Run> runs;

private:
    struct Piece {
        std::size_t part;
        std::uint32_t first_bin;
    };

    void lay_out(const Scan& scan);
    void find_runs();

    const Extent span_;
    Thresholds& source_;
    std::vector<Grid> parts_;
    std::string level_words_;
    double rbw_hz_ = 0, margin_db_ = 0;
    std::vector<Piece> pieces_;  ///< One for each of `grids`.
};

}  // namespace spectrad::occupancy
