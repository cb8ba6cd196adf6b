#include "config/shared_source_config.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"
#include "core/text.h"

namespace spectrad::config {

const KeyGroup shared_source_keys{"to a source that has 'from'",
                                  {"from", "center_frequency", "span"}};

namespace {

const PipelineConfig& owner_named(const Value& from, std::span<const Value> items,
                                  std::span<const PipelineConfig> owners) {
    const auto& name = from.text();
    std::vector<std::string_view> names;
    for (const auto& owner : owners) {
        if (owner.settings.name == name) return owner;
        names.push_back(owner.settings.name);
    }
    for (const auto& item : items)
        if (const auto* other = item.node().find("name"); other && other->text == name)
            throw from.error(fmt::format("is {}, which has no source of its own", in_quotes(name)));
    const auto guess = closest_spelling(name, names);
    throw from.error(fmt::format("is {}, but no pipeline has that name{}", in_quotes(name),
                                 guess ? fmt::format("; did you mean '{}'?", *guess) : ""));
}

/// Such a key is right where the source is, so "unknown" would mislead.
void refuse_keys_of_owner(const Node& source, std::string_view owner) {
    const auto is_in = [](const KeyGroup& group, const Node& entry) {
        return std::ranges::count(group.keys, entry.key) > 0;
    };
    for (const auto& entry : source.children) {
        const auto has_it = [&](const SourceKind& kind) { return is_in(kind.keys, entry); };
        if (!is_in(shared_source_keys, entry) &&
            (is_in(source_keys, entry) || std::ranges::any_of(source_kinds(), has_it)))
            throw Value{entry, entry.key}.error(fmt::format(
                "cannot stand beside 'from': the source is set up by pipeline '{}'", owner));
    }
}

std::optional<ZoomSettings> read_zoom(const Section& source) {
    const auto center = source.find("center_frequency"), span = source.find("span");
    if (!center && !span) return std::nullopt;
    if (!span)
        throw center->error(
            "beside 'from' is the centre of a zoom, which needs a 'span', such as 2k");
    if (!center) throw span->error("is the width of a zoom, which needs a 'center_frequency'");
    return ZoomSettings{
        center->quantity(Quantity::frequency, -highest_frequency_hz, highest_frequency_hz),
        span->quantity(Quantity::frequency, ZoomSettings::narrowest_span_hz, highest_frequency_hz)};
}

}  // namespace

bool shares_source(const Value& item) {
    const auto* const source = item.node().find("source");
    return source && source->find("from");
}

void read_shared_source(const Section& section, std::span<const Value> items,
                        std::span<const PipelineConfig> owners, PipelineConfig& pipeline) {
    const auto value = section.require("source");
    const Value from{*value.node().find("from"), "from"};
    const auto& owner = owner_named(from, items, owners);
    const auto& name = owner.settings.name;
    refuse_keys_of_owner(value.node(), name);
    const Section source{value, shared_source_keys};
    if (owner.settings.sweep)
        throw from.error(
            fmt::format("is '{}', which sweeps, and so has no steady stream to share", name));
    if (const auto sweep = section.find("sweep"))
        throw sweep->error(
            fmt::format("needs a radio of its own, but this one is shared with '{}'", name));
    if (const auto calibration = section.find("calibration"))
        throw calibration->error(fmt::format(
            "belongs with the source: give it to pipeline '{}', and it holds for this one too",
            name));

    share_source(owner, pipeline);
    pipeline.settings.zoom = read_zoom(source);
    pipeline.source_origin = source.origin();
}

void share_source(const PipelineConfig& owner, PipelineConfig& pipeline) {
    pipeline.from = owner.settings.name;
    pipeline.source = owner.source;
    pipeline.settings.conditioning = owner.settings.conditioning;
    pipeline.settings.calibration = owner.settings.calibration;
    pipeline.calibration_file = owner.calibration_file;
    pipeline.calibration_problem = owner.calibration_problem;
    pipeline.calibration_origin = owner.calibration_origin;
    pipeline.sweep_origin = owner.sweep_origin;
}

}  // namespace spectrad::config
