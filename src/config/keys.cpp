#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"
#include "core/text.h"
#include "sinks/zmq/curve_settings.h"

namespace spectrad::config {
namespace {

std::string advice_on(const UnknownKey& entry) {
    const auto& known = entry.known;
    if (entry.key.find_first_of("0123456789") == 0 && !entry.has_value)
        return "; if it follows a decimal comma, write a point instead";
    for (const auto& group : key_groups())
        if (std::ranges::count(group.keys, entry.key) > 0 && !closest_spelling(entry.key, known))
            return fmt::format(" here; it belongs {}", group.place);
    if (const auto guess = closest_spelling(entry.key, known))
        return fmt::format("; did you mean '{}'?", *guess);
    for (const auto& group : key_groups())
        if (const auto guess = closest_spelling(entry.key, group.keys))
            return fmt::format("; did you mean '{}'? It belongs {}", *guess, group.place);
    return fmt::format("; the keys here are {}", fmt::join(known, ", "));
}

}  // namespace

std::vector<KeyGroup> key_groups() {
    std::vector groups{top_keys,           compute_keys, pipeline_keys, sweep_keys,
                       range_keys,         fft_keys,     spectrum_keys, source_keys,
                       shared_source_keys, control_keys, curve_keys,    calibration_keys,
                       level_keys,         http_keys};
    for (const auto& kind : source_kinds()) groups.push_back(kind.keys);
    for (const auto& kind : output_kinds()) groups.push_back(kind.keys);
    groups.insert(groups.end(), {detect_keys, channel_keys, alarm_keys, output_keys});
    return groups;
}

InputError with_advice(const UnknownKey& error) {
    return InputError{error.what() + advice_on(error)};
}

}  // namespace spectrad::config
