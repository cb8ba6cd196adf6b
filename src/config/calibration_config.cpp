#include "config/calibration_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/keys.h"
#include "core/text.h"
#include "sources/live/soapy_drivers.h"

namespace spectrad::config {

const KeyGroup calibration_keys{"under 'calibration'", {"file", "offset", "table"}};
const KeyGroup level_keys{"to an entry of a calibration's 'table'",
                          {"frequency", "gain", "offset"}};

namespace {

// Calibration files store what these functions spell, so a spelling must never change.

class SettingsWriter {
public:
    void add(const std::string& key, std::string_view text) {
        if (!text.empty()) settings_[printable(key)] = printable(text);
    }
    void add_number(const std::string& key, std::optional<double> value) {
        if (value) add(key, fmt::format("{:.15g}", *value));
    }
    void add_flag(const std::string& key, std::optional<bool> on) {
        if (on.value_or(false)) add(key, "true");
    }

    void add_source(const SimulatedSettings&) { add("type", "simulated"); }
    void add_source(const FileSettings&) { add("type", "file"); }
    void add_source(const ZmqSourceSettings&) { add("type", "zmq"); }
    void add_source(const UdpSettings&) { add("type", "udp"); }

    void add_source(const SoapySettings& soapy) {
        add("type", "soapy");
        add("device", soapy.device);
        if (soapy.channel != 0) add_number("channel", soapy.channel);
        add("antenna", lower_case(soapy.antenna.value_or("")));
        add_number("bandwidth", soapy.bandwidth_hz);
        add_flag("bias_tee", soapy.radio.bias_tee);
        for (const auto& [stage, db] : soapy.gains_db) add_number("gains." + lower_case(stage), db);
        for (const auto& [key, value] : soapy.driver_settings)
            add("settings." + lower_case(key), value);
    }

    void add_source(const RtlTcpSettings& server) {
        add("type", "rtl_tcp");
        add("address", server.address);
        add_number("gain_index", server.gain_index);
        add_flag("bias_tee", server.radio.bias_tee);
        add_flag("offset_tuning", server.offset_tuning);
        if (const auto input = server.direct_sampling; input && input != DirectSampling::off)
            add("direct_sampling", name_in(direct_sampling_names, *input));
        for (const auto& [stage, db] : server.if_gains_db)
            add_number(fmt::format("if_gains.{}", stage), db);
    }

    const LevelSettings& settings() const { return settings_; }

private:
    LevelSettings settings_;
};

GainKey fixed_gain(const RadioSettings& radio, bool set_otherwise, bool digital_agc) {
    if (digital_agc) throw InputError{"a calibration needs a fixed gain, but 'digital_agc' is on"};
    if (radio.gain && radio.gain->automatic)
        throw InputError{"a calibration needs a fixed gain, but 'gain' is auto; set it in dB"};
    if (!radio.gain && !set_otherwise)
        throw InputError{
            "a calibration needs a fixed gain, and a radio's own may be automatic; set 'gain' in "
            "dB"};
    return radio.gain ? GainKey{radio.gain->db} : std::nullopt;
}

double offset_in(const Value& value) { return value.quantity(Quantity::decibels, -300, 300); }

/// An entry that names no gain is for the config's.
std::vector<LevelEntry> read_table(const Value& list, GainKey own_gain) {
    std::vector<LevelEntry> table;
    for (const auto& item : list.items()) {
        const Section entry{item, level_keys};
        const auto gain = entry.find("gain");
        table.push_back({entry.require("frequency").quantity(Quantity::frequency, -1e13, 1e13),
                         gain ? gain->quantity(Quantity::decibels, -100, 200) : own_gain,
                         offset_in(entry.require("offset"))});
    }
    if (!put_in_order(table)) throw list.error("has two entries for one frequency and gain");
    return table;
}

void add_file(const PipelineConfig& pipeline, Calibration& calibration) {
    auto file = load_calibration(pipeline.calibration_file, level_settings(pipeline));
    if (!file.entries.empty() && !calibration.table.empty())
        throw InputError{
            "the calibration file has entries, and so has 'table'; keep to one of them"};
    if (!file.entries.empty()) calibration.table = std::move(file.entries);
    calibration.baselines = std::move(file.baselines);
    calibration.sample_rate_hz = file.sample_rate_hz;
}

}  // namespace

LevelSettings level_settings(const PipelineConfig& pipeline) {
    SettingsWriter writer;
    std::visit([&](const auto& source) { writer.add_source(source); }, pipeline.source.kind);
    // A recording's rate may come from the config or from itself, and is compared once it is known.
    if (!std::holds_alternative<FileSettings>(pipeline.source.kind))
        writer.add_number("sample_rate", pipeline.source.tuning.sample_rate_hz);
    const auto& conditioning = pipeline.settings.conditioning;
    writer.add_flag("swap_iq", conditioning.swap_iq);
    writer.add_flag("inverted", conditioning.inverted);
    if (conditioning.frequency_offset_hz != 0)
        writer.add_number("frequency_offset", conditioning.frequency_offset_hz);
    return writer.settings();
}

GainKey fixed_gain(const SourceSettings& source) {
    if (const auto* const soapy = std::get_if<SoapySettings>(&source.kind)) {
        const auto is_agc = [](const auto& setting) {
            return lower_case(setting.first) == "digital_agc" &&
                   lower_case(setting.second) == "true";
        };
        return fixed_gain(soapy->radio, !soapy->gains_db.empty(),
                          std::ranges::any_of(soapy->driver_settings, is_agc) ||
                              std::ranges::any_of(soapy::parse_arguments(soapy->device), is_agc));
    }
    if (const auto* const server = std::get_if<RtlTcpSettings>(&source.kind))
        return fixed_gain(server->radio, server->gain_index.has_value(),
                          server->digital_agc.value_or(false));
    return std::nullopt;
}

void read_calibration(const Section& pipeline_section, const std::filesystem::path& folder,
                      PipelineConfig& pipeline) {
    const auto value = pipeline_section.find("calibration");
    if (!value) return;
    const Section section{*value, calibration_keys};
    const auto file = section.find("file"), offset = section.find("offset");
    const auto table = section.find("table");
    if (!file && !offset && !table) throw value->error("needs a 'file', an 'offset' or a 'table'");

    pipeline.calibration_origin = value->origin();
    const auto* const soapy = std::get_if<SoapySettings>(&pipeline.source.kind);
    Calibration calibration{
        .gain_db = value->origin().blamed_for([&] { return fixed_gain(pipeline.source); }),
        .staged_gain = soapy && !soapy->gains_db.empty()};
    if (offset) calibration.offset_db = offset_in(*offset);
    if (table) calibration.table = read_table(*table, calibration.gain_db);
    if (file) {
        pipeline.calibration_file = folder / file->text();
        try {
            add_file(pipeline, calibration);
        } catch (const InputError& cause) {
            pipeline.calibration_problem = file->origin().error(cause.what()).what();
            return;
        }
    }
    pipeline.settings.calibration = std::move(calibration);
}

}  // namespace spectrad::config
