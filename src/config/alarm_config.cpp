#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "config/readers.h"
#include "core/settings/parsed.h"
#include "formats/level_table.h"

namespace spectrad::config {

const KeyGroup alarm_keys{"to one of the 'alarms'",
                          {"name", "start", "stop", "center_frequency", "bandwidth", "above",
                           "below", "reference", "over", "for", "hysteresis"}};

namespace {

using References = std::map<std::filesystem::path, std::shared_ptr<const Reference>>;

std::shared_ptr<const Reference> read_reference(const std::filesystem::path& path) {
    const auto table = read_level_table(path);
    const auto& levels = table.mean_db.empty() ? table.max_db : table.mean_db;
    // Hops of a log may overlap, and the higher level then holds.
    std::vector<std::pair<double, float>> points;
    for (std::size_t at = 0; at < levels.size(); ++at)
        if (std::isfinite(levels[at])) points.emplace_back(table.hz[at], -levels[at]);
    std::ranges::sort(points);
    auto reference = std::make_shared<Reference>(Reference{table.unit});
    for (const auto& [hz, less_db] : points) {
        if (!reference->hz.empty() && reference->hz.back() == hz) continue;
        reference->hz.push_back(hz);
        reference->db.push_back(-less_db);
    }
    if (reference->hz.size() < 2) throw InputError{"the table has fewer than two levels"};
    return reference;
}

void read_condition(const Section& section, const std::filesystem::path& folder,
                    References& references, AlarmSettings& alarm) {
    constexpr double farthest_db = 300;
    const auto above = section.find("above"), below = section.find("below");
    const auto reference = section.find("reference");
    if (above.has_value() + below.has_value() + reference.has_value() != 1)
        throw section.origin().error("an alarm needs just one of 'above', 'below' and 'reference'");
    if (!reference) {
        if (const auto over = section.find("over")) throw over->error("is only for a 'reference'");
        alarm.below = below.has_value();
        alarm.threshold_db =
            (above ? *above : *below).quantity(Quantity::decibels, -farthest_db, farthest_db);
        return;
    }
    alarm.threshold_db = section.require("over").quantity(Quantity::decibels, 0.01, farthest_db);
    auto& known = references[folder / reference->text()];
    if (!known)
        known = parsed(*reference, [&](const auto& name) { return read_reference(folder / name); });
    alarm.reference = {known};
    // The noise is always over the reference somewhere, so with more it would never clear.
    alarm.hysteresis_db = std::min(alarm.hysteresis_db, alarm.threshold_db / 2);
}

}  // namespace

void read_alarms(const Section& section, const std::filesystem::path& folder,
                 PipelineConfig& pipeline) {
    constexpr std::size_t most_alarms = 256;
    constexpr double longest_s = 7 * 86'400;
    const auto list = section.find("alarms");
    if (!list) return;
    std::set<std::string> names;
    References references;
    for (const auto& item : items_of(*list, most_alarms)) {
        const Section keys{item, alarm_keys};
        const auto name = keys.require("name");
        AlarmSettings alarm{unique_name("alarm", name, name.text(), names)};
        if (std::ranges::any_of(range_keys.keys,
                                [&](auto key) { return keys.find(key).has_value(); }))
            alarm.span = read_range(keys);
        read_condition(keys, folder, references, alarm);
        if (const auto value = keys.find("for"))
            alarm.hold_s = value->quantity(Quantity::duration, 0, longest_s);
        if (const auto value = keys.find("hysteresis")) {
            alarm.hysteresis_db = value->quantity(Quantity::decibels, 0, 100);
            if (alarm.reference && alarm.hysteresis_db >= alarm.threshold_db)
                throw value->error("must be less than 'over', or the alarm would never clear");
        }
        pipeline.settings.alarms.push_back(std::move(alarm));
        pipeline.alarm_origins.push_back(keys.origin());
    }
    if (!names.empty() && std::ranges::count(pipeline.settings.spectrum.traces, Trace::mean) == 0)
        throw list->error("needs 'mean' among the 'traces': no other gives a range's power");
}

}  // namespace spectrad::config
