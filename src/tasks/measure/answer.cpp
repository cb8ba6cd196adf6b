#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/units.h"
#include "tasks/analyze/results.h"
#include "tasks/measure/measure.h"

namespace spectrad::measure {

/// The library writes a NaN as null.
std::string as_json(const Question& question, const Outcome& outcome) {
    const auto& figures = outcome.figures;
    const auto rounded = [](double value) { return std::round(value * 1e4) / 1e4; };
    nlohmann::ordered_json json;
    for (const auto& [key, value] : {std::pair{"power_db", figures.power_db},
                                     {"peak_db", figures.peak_db},
                                     {"peak_hz", figures.peak_hz},
                                     {"center_hz", figures.center_hz},
                                     {"occupied_bandwidth_hz", figures.occupied_bandwidth_hz},
                                     {"mask_margin_db", figures.mask_margin_db},
                                     {"mask_worst_hz", figures.mask_worst_hz},
                                     {"rbw_hz", figures.rbw_hz},
                                     {"duration_s", figures.duration_s}})
        json[key] = rounded(value);
    auto& adjacent = json["adjacent_dbc"];
    if (question.spacing_hz) adjacent = {rounded(figures.lower_dbc), rounded(figures.upper_dbc)};
    json["unit"] = figures.unit;
    if (!outcome.pipeline.empty()) json["pipeline"] = outcome.pipeline;
    if (!outcome.node.empty()) json["node"] = outcome.node;
    return json.dump() + '\n';
}

std::string as_text(const Question& question, const Outcome& outcome) {
    const auto& figures = outcome.figures;
    const double parts = figures.rbw_hz < 10 ? 100 : 1;
    const auto hz = [&](double at) { return format_si(std::round(at * parts) / parts, "Hz"); };
    const auto dbc = [](double db) {
        return std::isnan(db) ? "unknown" : fmt::format("{:.2f} dBc", db);
    };
    const double occupied_hz = figures.occupied_bandwidth_hz;
    auto text = fmt::format(
        "Power       {0:.2f} {1}\nPeak        {2:.2f} {1} at {3}\nCentre      {4}\n"
        "Occupied    {5}{6}\n",
        figures.power_db, figures.unit, figures.peak_db, hz(figures.peak_hz), hz(figures.center_hz),
        std::isnan(occupied_hz) ? "unknown: noise, or the end of the span, would decide it"
                                : analyze::rounded_hz(occupied_hz),
        occupied_hz < 10 * figures.rbw_hz ? " at most; the resolution widens it" : "");
    if (question.spacing_hz)
        text += fmt::format("Adjacent    {} below, {} above\n", dbc(figures.lower_dbc),
                            dbc(figures.upper_dbc));
    if (question.mask)
        text +=
            fmt::format("Mask        {} by {:.2f} dB at {} (limits in {})\n",
                        figures.breaks_mask() ? "BROKEN" : "kept", std::abs(figures.mask_margin_db),
                        hz(figures.mask_worst_hz), question.mask->unit);
    if (!outcome.pipeline.empty())
        text += fmt::format("Pipeline    '{}' of '{}'\n", outcome.pipeline, outcome.node);
    return text + fmt::format("Averaged    {}, at a resolution of {}\n",
                              format_duration(figures.duration_s),
                              analyze::rounded_hz(figures.rbw_hz));
}

}  // namespace spectrad::measure
