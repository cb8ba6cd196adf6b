#include "config/source_config.h"

namespace spectrad::config {
namespace {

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

}  // namespace

const KeyGroup source_keys{"under 'source'",
                           {"type", "sample_rate", "center_frequency", "frequency_offset",
                            "inverted", "swap_iq", "remove_dc"}};

std::span<const SourceKind> source_kinds() {
    static const std::vector<SourceKind> kinds{
        {"simulated",
         {"to a source of type 'simulated'", {"format", "seed", "realtime", "duration"}},
         read_simulated_source},
        {"file",
         {"to a source of type 'file'",
          {"path", "format", "start_time", "channels", "channel", "recording", "realtime", "loop",
           "live"}},
         read_file_source},
        {"soapy",
         {"to a source of type 'soapy'",
          {"device", "gain", "ppm", "bias_tee", "channel", "antenna", "bandwidth", "gains",
           "settings", "stream_args", "settle"}},
         read_soapy_source},
        {"rtl_tcp",
         {"to a source of type 'rtl_tcp'",
          {"address", "tunes", "gain", "ppm", "bias_tee", "gain_index", "if_gains", "digital_agc",
           "direct_sampling", "offset_tuning", "rtl_crystal", "tuner_crystal", "settle"}},
         read_rtl_tcp_source},
        {"zmq",
         {"to a source of type 'zmq'", {"connect", "format", "key", "pass_tags", "vector_length"}},
         read_zmq_source},
        {"udp", {"to a source of type 'udp'", {"listen", "format", "header"}}, read_udp_source},
    };
    return kinds;
}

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

    kind->read(section, folder, pipeline.source);
    const auto path = section.find("path");
    pipeline.source_origin = path ? path->origin() : section.origin();
    // Without a sweep, this is the one key for which a plan is refused.
    if (const auto swap = section.find("swap_iq")) pipeline.sweep_origin = swap->origin();
}

}  // namespace spectrad::config
