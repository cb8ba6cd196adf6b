#include "config/readers.h"

namespace spectrad::config {

const KeyGroup source_keys{"under 'source'",
                           {"type", "sample_rate", "center_frequency", "frequency_offset",
                            "inverted", "swap_iq", "remove_dc"}};

void read_source(const Value& value, const std::filesystem::path& folder,
                 PipelineConfig& pipeline) {
    const auto [kind, section] = typed_section(value, source_keys, source_kinds());

    auto& conditioning = pipeline.settings.conditioning;
    conditioning.swap_iq = section.flag("swap_iq");
    conditioning.remove_dc = section.flag("remove_dc");
    const auto frequency = [](const Value& of) {
        return of.quantity(Quantity::frequency, -highest_frequency_hz, highest_frequency_hz);
    };
    if (const auto offset = section.find("frequency_offset"))
        conditioning.frequency_offset_hz = frequency(*offset);
    conditioning.inverted = section.flag("inverted");
    if (conditioning.inverted && conditioning.frequency_offset_hz <= 0)
        throw section.require("inverted")
            .error(
                "needs the frequency of the converter's oscillator as 'frequency_offset', above 0; "
                "to mirror the spectrum alone, use 'swap_iq'");

    auto& tuning = pipeline.source.tuning;
    if (const auto rate = section.find("sample_rate"))
        tuning.sample_rate_hz = rate->quantity(Quantity::frequency, 1e-3, 1e12);
    if (const auto center = section.find("center_frequency")) {
        tuning.center_hz = conditioning.radio_hz(frequency(*center));
        if (conditioning.inverted && *tuning.center_hz < 0)
            throw center->error("is above 'frequency_offset', so the converter is not 'inverted'");
    }

    pipeline.source.type = kind->name;
    pipeline.source.options = kind->read(section, folder);
    const auto path = section.find("path");
    pipeline.source_origin = path ? path->origin() : section.origin();
    // Without a sweep, this is the one key for which a plan is refused.
    if (const auto swap = section.find("swap_iq")) pipeline.sweep_origin = swap->origin();
}

}  // namespace spectrad::config
