#include "formats/mask.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "formats/number_table.h"

namespace spectrad {
namespace {

constexpr std::size_t most_mask_points = 1000;

/// Such as 12,500 or 12.500, which in hertz is likelier 12500 than 12.5.
bool may_be_grouped(std::string_view cell, double hz) {
    const auto mark = cell.find_first_of(",.");
    return mark != cell.npos && cell.size() == mark + 4 && std::abs(hz) >= 1 && std::abs(hz) < 1000;
}

std::pair<std::size_t, std::size_t> mask_columns(const NumberTable& rows) {
    const auto& names = rows.names();
    if (names.empty()) {
        const auto first = rows.columns() - 2;
        for (std::size_t column = 0; column < first; ++column)
            if (!rows.text(column).empty())
                throw rows.refusal("it must be just an offset and a limit, or have names above it");
        return {first, first + 1};
    }
    auto offset = column_named(names, {"offset", "freq"});
    auto limit = column_named(names, {"limit", "level"});
    for (std::size_t column = 0; column < names.size(); ++column) {
        const bool is_level = !unit_in(names[column]).empty();
        if (is_level && limit.value_or(column) != column)
            throw rows.refusal("it has two columns of levels, and a mask has one");
        if (is_level) limit = column;
        if (!is_level && !offset && names[column].ends_with("hz")) offset = column;
    }
    if (names.size() == 2 && offset && !limit) limit = 1 - *offset;
    if (names.size() == 2 && limit && !offset) offset = 1 - *limit;
    if (!offset || !limit || offset == limit)
        throw rows.refusal("the columns above it must be offset_hz and limit_db");
    return {*offset, *limit};
}

}  // namespace

std::optional<double> Mask::limit_at(double offset_hz) const {
    if (is_mirrored()) offset_hz = std::abs(offset_hz);
    std::optional<double> limit;
    auto to = std::ranges::lower_bound(points.begin() + 1, points.end(), offset_hz, {},
                                       &Point::offset_hz);
    // Just at a step, the higher side counts.
    for (; to != points.end() && to[-1].offset_hz <= offset_hz; ++to) {
        const auto from = to[-1];
        if (from.offset_hz == to->offset_hz) continue;
        const double share = (offset_hz - from.offset_hz) / (to->offset_hz - from.offset_hz);
        limit = std::max(limit.value_or(-HUGE_VAL), std::lerp(from.limit_db, to->limit_db, share));
    }
    return limit;
}

Mask read_mask(const std::filesystem::path& path) {
    const auto refusal = [&](std::string_view why) {
        return InputError{fmt::format("the mask '{}' {}", printable(path.native()), why)};
    };
    NumberTable rows{path};
    const auto [offset, limit] = mask_columns(rows);
    Mask mask{rows.names().empty() ? "" : unit_in(rows.names()[limit])};
    if (mask.unit.empty() || mask.unit == "dB") mask.unit = "dBr";

    auto& points = mask.points;
    while (rows.next()) {
        if (points.size() == most_mask_points)
            throw refusal(fmt::format("has over {} points", most_mask_points));
        points.push_back({rows.hz(offset), rows.db(limit)});
        if (may_be_grouped(rows.text(offset), points.back().offset_hz))
            throw rows.refusal(fmt::format(
                "'{}' may have a mark between thousands; leave that out, or give a unit",
                printable(rows.text(offset))));
        if (!(std::abs(points.back().limit_db) < 1000))
            throw rows.refusal("its limit must be a number of dB");
    }
    if (points.front().offset_hz > points.back().offset_hz) std::ranges::reverse(points);
    if (!std::ranges::is_sorted(points, {}, &Mask::Point::offset_hz))
        throw refusal("must have its offsets in order");
    if (points.front().offset_hz == points.back().offset_hz)
        throw refusal("needs at least two different offsets");
    if (mask.is_relative() && std::ranges::min(points, {}, &Mask::Point::limit_db).limit_db >= 0)
        throw refusal("has no limit below 0 dB; an attenuation of 30 dB is written -30");
    return mask;
}

}  // namespace spectrad
