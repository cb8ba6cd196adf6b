#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace spectrad {

/// The highest levels that an emission may have: straight lines, in dB, between points.
struct Mask {
    struct Point {
        double offset_hz = 0, limit_db = 0;
    };

    /// "dBr" is over the band's peak, and "dBc" over its power. Any other is a spectrum's unit.
    std::string_view unit;
    /// At least two, ascending. Two at one offset make a step.
    std::vector<Point> points;

    bool is_relative() const { return unit == "dBr" || unit == "dBc"; }
    /// With no negative offset, it holds on both sides.
    bool is_mirrored() const { return points.front().offset_hz >= 0; }
    double lowest_hz() const { return is_mirrored() ? -highest_hz() : points.front().offset_hz; }
    double highest_hz() const { return points.back().offset_hz; }
    /// None beyond its ends.
    std::optional<double> limit_at(double offset_hz) const;
};

/// From a table of offsets and limits. Throws InputError, which names the file and the cause.
Mask read_mask(const std::filesystem::path& path);

}  // namespace spectrad
