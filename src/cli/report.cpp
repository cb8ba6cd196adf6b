#include "tasks/report/report.h"

#include <fmt/core.h>

#include "cli/recording_flags.h"
#include "core/settings/parsed.h"

namespace spectrad::cli {
namespace {

constexpr auto report_flags = std::to_array<Flag>({
    {"--raster", "FIRST:LAST:STEP", "The channels' centres, such as 118M:136.975M:25k"},
    {"--threshold", "DB", "Occupied is this far over the noise floor (default: 10)"},
    {"--above", "LEVEL", "Occupied is over this level, in place of --threshold"},
    {"--integration", "TIME", "For each figure of occupancy (default: 15min)"},
    {"--trace", "NAME", "Of a history: mean (default), max or min"},
});

Raster raster_in(const config::Value& value) {
    std::vector<double> hz;
    config::parsed(value, [&](std::string_view text) {
        for (std::size_t at = 0; at <= text.size();
             at = std::min(text.find(':', at), text.size()) + 1)
            hz.push_back(
                parse_quantity(text.substr(at, text.find(':', at) - at), Quantity::frequency));
    });
    if (hz.size() < 3 || hz.size() > 4 || hz[1] < hz[0] || hz[2] < 1e-3 || hz.back() < 1e-3)
        throw value.error("must be FIRST:LAST:STEP, and perhaps :WIDTH, such as 118M:136.975M:25k");
    return {hz[0], hz[1], hz[2], hz.back()};
}

occupancy::Request report_request(const FileFlags& flags) {
    occupancy::Request request;
    flags.read(request);
    if (request.files.empty() || request.outputs.empty())
        throw InputError{
            fmt::format("spectrad report: name {}, as in: spectrad report FILE -o "
                        "report.html",
                        request.files.empty() ? "the FILE to read" : "an output")};
    flags.refuse_both("--threshold", "--above");
    if (const auto value = flags.find("--raster")) request.raster = raster_in(*value);
    if (const auto value = flags.find("--threshold")) {
        if (value->quantity(Quantity::decibels) < 0)
            throw value->error("counts from the noise floor; give a level as '--above'");
        request.threshold_db = value->quantity(Quantity::decibels, 0.1, 150);
    }
    if (const auto value = flags.find("--above"))
        request.above_db = value->quantity(Quantity::decibels, -200, 200);
    if (const auto value = flags.find("--integration")) {
        const double seconds = value->quantity(Quantity::duration);
        if (seconds < 60 || std::fmod(seconds, 60) != 0 || std::fmod(3600, seconds) != 0)
            throw value->error("must be whole minutes that divide an hour, such as 5min or 1h");
        request.integration_s = static_cast<int>(seconds);
    }
    return request;
}

}  // namespace

Command report_command() {
    const auto flags = std::make_shared<FileFlags>("report");
    auto arguments = flags->declare_files("A history, or logs in rtl_power's CSV format",
                                          "A page (.html), or the channels' figures (.csv; - too)");
    flags->declare_time(arguments);
    flags->declare(report_flags, arguments);
    return {"report", "Make a report of occupancy from a history or logs", std::move(arguments),
            [flags] {
                occupancy::run(report_request(*flags));
                return 0;
            }};
}

}  // namespace spectrad::cli
