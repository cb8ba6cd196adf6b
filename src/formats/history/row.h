#pragma once

#include <algorithm>
#include <string>

#include "core/grid.h"

namespace spectrad::history {

/// From one time up to another, in nanoseconds since 1970.
struct TimeSpan {
    std::int64_t from_ns = INT64_MIN, to_ns = INT64_MAX;

    bool overlaps(const TimeSpan& other) const {
        return from_ns < other.to_ns && other.from_ns < to_ns;
    }
    TimeSpan spanning(const TimeSpan& other) const {
        return {std::min(from_ns, other.from_ns), std::max(to_ns, other.to_ns)};
    }
    /// It must not run backwards.
    double seconds() const {
        const auto span_ns =
            static_cast<std::uint64_t>(to_ns) - static_cast<std::uint64_t>(from_ns);
        return static_cast<double>(span_ns) / 1e9;
    }
};

/// What rows must share to be joined.
struct Layout {
    std::vector<Grid> bands;    ///< In ascending order. A sweep has one for each range.
    std::vector<Trace> traces;  ///< In the user's order.
    std::string unit, window;
    std::string calibration;  ///< Any text that changes when that does; empty for none.
    std::optional<Gain> gain;
    double rbw_hz = 0;
    double frame_s = 0;       ///< The time that each frame adds.
    double period_s = 0;      ///< From one recorded row to the next, as planned.
    double precision_db = 0;  ///< No level is further than this from the true one.
    bool swept = false;

    std::size_t bins() const {
        std::size_t all = 0;
        for (const auto& band : bands) all += band.bins;
        return all;
    }
    bool operator==(const Layout&) const = default;
};

/// One interval's spectra as they were recorded, or several such rows joined.
struct Row {
    std::shared_ptr<const Layout> layout;  ///< One object for equal layouts from one reader.
    TimeSpan time;
    double observed_s = 0;       ///< Less than the span of `time` if there is a gap within it.
    std::uint64_t frames = 0;    ///< In each band. It is the weight of the mean.
    std::uint64_t recorded = 1;  ///< How many rows as recorded it stands for.
    /// For each Trace the levels of all bands in turn, joined by that trace's rule, or none. The
    /// last has the greatest of the recorded means, where there are several.
    std::array<std::vector<float>, trace_names.size() + 1> planes;

    std::span<const float> levels(Trace trace, std::size_t band) const {
        return part(planes[static_cast<std::size_t>(trace)], band);
    }
    /// For a picture: the same, but that a burst in the mean keeps its level however many rows are
    /// joined.
    std::span<const float> peaks(Trace trace, std::size_t band) const {
        if (trace != Trace::mean || planes.back().empty()) return levels(trace, band);
        return part(planes.back(), band);
    }

private:
    std::span<const float> part(std::span<const float> plane, std::size_t band) const {
        if (plane.empty()) return {};
        for (std::size_t before = 0; before < band; ++before)
            plane = plane.subspan(layout->bands[before].bins);
        return plane.first(layout->bands[band].bins);
    }
};

}  // namespace spectrad::history
