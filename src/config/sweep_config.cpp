#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/readers.h"

namespace spectrad::config {

const KeyGroup sweep_keys{"under 'sweep'", {"ranges", "crop", "interval"}};

namespace {

constexpr std::size_t most_ranges = 64;

struct GivenRange : FrequencyRange {
    Origin origin;

    std::string text() const {
        return fmt::format("{} to {}", format_si(start_hz, "Hz"), format_si(stop_hz, "Hz"));
    }
};

std::vector<FrequencyRange> read_ranges(const Value& list) {
    const auto items = list.node().kind == Node::Kind::map ? std::vector{list} : list.items();
    if (items.size() > most_ranges)
        throw list.error(fmt::format("has {} items; the limit is {}", items.size(), most_ranges));
    std::vector<GivenRange> ranges;
    for (const auto& item : items) {
        GivenRange range{read_range({item, range_keys}), item.origin()};
        for (const auto& earlier : ranges)
            if (range.start_hz < earlier.stop_hz && earlier.start_hz < range.stop_hz)
                throw range.origin.error(fmt::format("the range {} overlaps the range {}",
                                                     range.text(), earlier.text()));
        ranges.push_back(std::move(range));
    }
    std::vector<FrequencyRange> ascending{ranges.begin(), ranges.end()};
    std::ranges::sort(ascending, {}, &FrequencyRange::start_hz);
    return ascending;
}

void refuse_rival_dwell(const Section& pipeline_section) {
    const auto spectrum = pipeline_section.find("spectrum");
    if (!spectrum) return;
    for (const auto* const key : {"average", "interval"})
        if (const auto* const rival = spectrum->node().find(key))
            throw rival->origin.error(fmt::format(
                "give '{}' under 'spectrum' or 'interval' under 'sweep', not both: each sets how "
                "long a hop lasts",
                key));
}

}  // namespace

void read_sweep(const Section& pipeline_section, PipelineConfig& pipeline) {
    const auto value = pipeline_section.find("sweep");
    if (!value) return;
    const Section section{*value, sweep_keys};
    const auto& source = pipeline_section.require("source").node();
    if (const auto* const center = source.find("center_frequency"))
        throw center->origin.error("give 'center_frequency' or 'sweep', not both");

    SweepSettings sweep{.ranges = read_ranges(section.require("ranges"))};
    if (const auto& converter = pipeline.settings.conditioning;
        converter.inverted && converter.radio_hz(sweep.ranges.back().stop_hz) < 0)
        throw section.require("ranges").error(
            "reach above 'frequency_offset', where a converter is not 'inverted'");
    if (const auto crop = section.find("crop"))
        sweep.crop = crop->quantity(Quantity::fraction, 0, 0.95);
    if (const auto interval = section.find("interval")) {
        sweep.interval_s = interval->quantity(Quantity::duration, 1e-3, 7 * 86'400);
        refuse_rival_dwell(pipeline_section);
    }
    // A sweep removes the offset hop by hop, in place of the source's filter.
    const bool asked = std::exchange(pipeline.settings.conditioning.remove_dc, false);
    sweep.remove_dc = asked || !source.find("remove_dc");
    pipeline.settings.sweep = std::move(sweep);
    pipeline.sweep_origin = value->origin();
}

}  // namespace spectrad::config
