#include <fmt/core.h>

#include <algorithm>

#include "config/readers.h"
#include "core/text.h"

namespace spectrad::config {

const KeyGroup detect_keys{"under 'detect'",
                           {"threshold", "hysteresis", "min_duration", "max_pause", "join",
                            "floor_width", "max_open", "ignore", "channels", "occupancy_window"}};
const KeyGroup channel_keys{"to one of the 'channels' under 'detect'",
                            {"name", "start", "stop", "center_frequency", "bandwidth"}};

namespace {

constexpr double highest_hz = 1e12, week_s = 7 * 86'400;
constexpr std::size_t most_channels = 256, most_ignored = 1024, longest_name = 128;

std::vector<Value> items_of(const Value& list, std::size_t most) {
    if (list.node().kind == Node::Kind::list && list.node().children.empty()) return {};
    auto items = list.items();
    if (items.size() > most)
        throw list.error(fmt::format("has {} items, and the limit is {}", items.size(), most));
    return items;
}

std::vector<ChannelSettings> read_channels(const Value& list) {
    std::vector<ChannelSettings> channels;
    for (const auto& item : items_of(list, most_channels)) {
        const Section section{item, channel_keys};
        const auto value = section.require("name");
        const auto& name = value.text();
        if (name.size() > longest_name || printable(name) != name)
            throw value.error(fmt::format("must be printable text of at most {} bytes, unlike {}",
                                          longest_name, in_quotes(name)));
        if (std::ranges::count(channels, name, &ChannelSettings::name) > 0)
            throw value.error(fmt::format("is {}, as another channel's is", in_quotes(name)));
        channels.push_back({name, read_range(section)});
    }
    return channels;
}

void read_numbers(const Section& section, DetectSettings& detect) {
    const auto read = [&](std::string_view key, auto& into, Quantity kind, double least,
                          double most) {
        if (const auto value = section.find(key)) into = value->quantity(kind, least, most);
    };
    read("threshold", detect.threshold_db, Quantity::decibels, 0.1, 150);
    read("min_duration", detect.min_duration_s, Quantity::duration, 0, week_s);
    read("max_pause", detect.max_pause_s, Quantity::duration, 0, week_s);
    read("join", detect.join_hz, Quantity::frequency, 0, highest_hz);
    read("floor_width", detect.floor_width_hz, Quantity::frequency, 1e-3, highest_hz);
    read("occupancy_window", detect.occupancy_window_s, Quantity::duration, 1, week_s);
    read("hysteresis", detect.hysteresis_db, Quantity::decibels, 0, 75);
    if (const auto value = section.find("hysteresis");
        value && detect.hysteresis_db > detect.threshold_db.value_or(usual_threshold_db) / 2)
        throw value->error("may be at most half of 'threshold', or noise would keep signals open");
    if (const auto value = section.find("max_open"))
        detect.max_open = static_cast<std::uint32_t>(value->quantity(Quantity::count, 1, 8192));
}

}  // namespace

void read_detect(const Section& section, PipelineConfig& pipeline) {
    const auto given = section.find("detect");
    if (!given) return;
    if (given->node().kind == Node::Kind::scalar) {
        if (given->flag()) pipeline.settings.detect.emplace();
        return;
    }
    const Section keys{*given, detect_keys};
    auto& detect = pipeline.settings.detect.emplace();
    read_numbers(keys, detect);
    if (const auto list = keys.find("ignore"))
        for (const auto& item : items_of(*list, most_ignored))
            detect.ignored.push_back(read_range({item, range_keys}));
    if (const auto list = keys.find("channels")) {
        detect.channels = read_channels(*list);
        if (!detect.channels.empty() &&
            std::ranges::count(pipeline.settings.spectrum.traces, Trace::mean) == 0)
            throw list->error("needs 'mean' among the 'traces': no other gives a channel's power");
    }
    if (const auto window = keys.find("occupancy_window"); window && detect.channels.empty())
        throw window->error("is only for 'channels', and there are none");
}

}  // namespace spectrad::config
