#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "config/readers.h"
#include "core/raster.h"
#include "core/text.h"

namespace spectrad::config {

const KeyGroup detect_keys{"under 'detect'",
                           {"threshold", "hysteresis", "min_duration", "max_pause", "join",
                            "floor_width", "max_open", "ignore", "channels", "occupancy_window"}};
const KeyGroup channel_keys{
    "to one of the 'channels' under 'detect'",
    {"name", "start", "stop", "center_frequency", "bandwidth", "first", "last", "step"}};

namespace {

constexpr double highest_hz = 1e12, week_s = 7 * 86'400;
constexpr std::size_t most_items = 256, most_channels = 4096, most_ignored = 1024;

void require_room(const Section& section, double channels) {
    if (channels > most_channels)
        throw section.origin().error(fmt::format("this makes {:.0f} channels, and the limit is {}",
                                                 channels, most_channels));
}

void read_raster(const Section& section, std::set<std::string>& names,
                 std::vector<ChannelSettings>& channels) {
    for (const auto key : {"start", "stop", "center_frequency"})
        if (const auto value = section.find(key))
            throw value->error("is for one channel; a raster has 'first', 'last' and 'step'");
    const auto frequency = [&](std::string_view key, double least) {
        return section.require(key).quantity(Quantity::frequency, least, highest_hz);
    };
    const double first_hz = frequency("first", -highest_hz),
                 last_hz = frequency("last", -highest_hz);
    const double step_hz = frequency("step", 1e-3);
    const double width_hz = section.find("bandwidth") ? frequency("bandwidth", 1e-3) : step_hz;
    if (last_hz < first_hz) throw section.require("last").error("is below 'first'");
    const Raster raster{first_hz, last_hz, step_hz, width_hz};
    require_room(section, static_cast<double>(channels.size()) + raster.channels());
    if (const auto hz = raster.better_last_hz())
        throw section.require("last").error(
            fmt::format("is no whole number of steps from 'first'; the nearest centre is {}",
                        format_si(*hz, "Hz")));
    const auto name = section.require("name");
    for (int channel = 0; channel < raster.channels(); ++channel) {
        const double hz = raster.center_hz(channel);
        const double shown_hz = step_hz < 10 ? hz : std::round(hz);
        channels.push_back(
            {unique_name("channel", name, name.text() + ' ' + format_si(shown_hz, "Hz"), names),
             {hz - width_hz / 2, hz + width_hz / 2}});
    }
}

std::vector<ChannelSettings> read_channels(const Value& list) {
    std::vector<ChannelSettings> channels;
    std::set<std::string> names;
    for (const auto& item : items_of(list, most_items)) {
        const Section section{item, channel_keys};
        if (section.find("first") || section.find("last") || section.find("step")) {
            read_raster(section, names, channels);
            continue;
        }
        const auto name = section.require("name");
        require_room(section, static_cast<double>(channels.size()) + 1);
        channels.push_back({unique_name("channel", name, name.text(), names), read_range(section)});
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

std::vector<Value> items_of(const Value& list, std::size_t most) {
    if (list.node().kind == Node::Kind::list && list.node().children.empty()) return {};
    auto items = list.items();
    if (items.size() > most)
        throw list.error(fmt::format("has {} items, and the limit is {}", items.size(), most));
    return items;
}

std::string unique_name(std::string_view noun, const Value& value, std::string name,
                        std::set<std::string>& taken) {
    constexpr std::size_t longest_name = 128;
    if (const auto& text = value.text(); text.size() > longest_name || printable(text) != text)
        throw value.error(fmt::format("must be printable text of at most {} bytes, unlike {}",
                                      longest_name, in_quotes(text)));
    if (!taken.insert(name).second)
        throw value.error(fmt::format("is {}, as another {}'s is", in_quotes(name), noun));
    return name;
}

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
