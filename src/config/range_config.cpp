#include <fmt/core.h>

#include "config/readers.h"

namespace spectrad::config {

const KeyGroup range_keys{"to one of a sweep's 'ranges', or to a range under 'ignore'",
                          {"start", "stop", "center_frequency", "bandwidth"}};

FrequencyRange read_range(const Section& section) {
    const auto frequency = [&](std::string_view key, double least = -highest_frequency_hz) {
        return section.require(key).quantity(Quantity::frequency, least, highest_frequency_hz);
    };
    const bool by_ends = section.find("start") || section.find("stop");
    const bool by_centre = section.find("center_frequency") || section.find("bandwidth");
    if (by_ends == by_centre)
        throw section.origin().error(
            "give either 'start' and 'stop', or 'center_frequency' and 'bandwidth'");
    if (by_centre) {
        const double centre = frequency("center_frequency"), width = frequency("bandwidth", 1e-3);
        return {centre - width / 2, centre + width / 2};
    }
    const FrequencyRange range{frequency("start"), frequency("stop")};
    if (range.stop_hz > range.start_hz) return range;
    throw section.require("stop").error(fmt::format(
        "is not above 'start', so the range {} to {} is {}", format_si(range.start_hz, "Hz"),
        format_si(range.stop_hz, "Hz"), range.start_hz > range.stop_hz ? "reversed" : "empty"));
}

}  // namespace spectrad::config
