#include "config/source_config.h"

namespace spectrad::config {
namespace {

constexpr double highest_frequency_hz = 1e13;

void read_simulated_source(const Section& section, const std::filesystem::path&,
                           SourceSettings& source) {
    SimulatedSettings band;
    if (const auto value = section.find("format"))
        band.format = value->choice_in(sample_format_names);
    if (const auto value = section.find("seed"))
        band.seed = static_cast<std::uint32_t>(value->quantity(Quantity::count, 0, UINT32_MAX));
    if (const auto value = section.find("duration"))
        band.duration_s = value->quantity(Quantity::duration, 1e-9, 1e9);
    band.realtime = section.flag("realtime", true);
    source.kind = band;
}

using SourceReader = void (*)(const Section&, const std::filesystem::path&, SourceSettings&);

/// Each name is also that of a group in keys.cpp.
constexpr std::array source_types{
    Named<SourceReader>{"simulated", read_simulated_source},
    Named<SourceReader>{"file", read_file_source},
    Named<SourceReader>{"soapy", read_soapy_source},
    Named<SourceReader>{"rtl_tcp", read_rtl_tcp_source},
    Named<SourceReader>{"zmq", read_zmq_source},
    Named<SourceReader>{"udp", read_udp_source},
};

}  // namespace

void read_source(const Value& value, const std::filesystem::path& folder,
                 PipelineConfig& pipeline) {
    // Which keys are allowed depends on the type, but a misspelt `type` is an unknown key.
    std::vector<std::string_view> groups{"source"};
    const auto* type_node = value.node().find("type");
    for (const auto& type : source_types)
        if (!type_node || type.value == Value{*type_node, "type"}.choice_in(source_types))
            groups.push_back(type.name);
    const Section section{value, groups};
    const auto read_own_keys = section.require("type").choice_in(source_types);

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

    read_own_keys(section, folder, pipeline.source);
    const auto path = section.find("path");
    pipeline.source_origin = path ? path->origin() : section.origin();
    // Without a sweep, this is the one key for which a plan is refused.
    if (const auto swap = section.find("swap_iq")) pipeline.sweep_origin = swap->origin();
}

}  // namespace spectrad::config
