#include <fmt/core.h>

#include "config/source_config.h"
#include "core/text.h"
#include "sources/live/network.h"

namespace spectrad::config {
namespace {

double decibels(const Value& value) { return value.quantity(Quantity::decibels, -100, 200); }

std::uint32_t count(const Value& value, double least, double most) {
    return static_cast<std::uint32_t>(value.quantity(Quantity::count, least, most));
}

std::optional<bool> flag_if_set(const Section& section, std::string_view key) {
    const auto value = section.find(key);
    return value ? std::optional{value->flag()} : std::nullopt;
}

std::optional<double> frequency_if_set(const Section& section, std::string_view key, double most) {
    const auto value = section.find(key);
    return value ? std::optional{value->quantity(Quantity::frequency, 1, most)} : std::nullopt;
}

std::optional<SampleFormat> format_if_set(const Section& section) {
    const auto value = section.find("format");
    return value ? std::optional{value->choice_in(sample_format_names)} : std::nullopt;
}

std::string host_and_port(const Value& value) {
    const auto& text = value.text();
    value.origin().blamed_for([&] { network::parse_address(text); });
    return std::string{trimmed(text)};
}

/// The entries of a map whose keys are the radio's, and not ours. None if it is not set.
std::vector<Value> entries(const Section& section, std::string_view key) {
    const auto map = section.find(key);
    if (!map) return {};
    if (map->node().kind != Node::Kind::map)
        throw map->error("must have names and values, written {name: value, ...}");
    std::vector<Value> values;
    for (const auto& entry : map->node().children) {
        if (entry.kind == Node::Kind::nothing && entry.key.find_first_of("0123456789") == 0)
            throw map->error(fmt::format(
                "has no value for {}; if that follows a decimal comma, write a point instead",
                in_quotes(entry.key)));
        values.emplace_back(entry, entry.key);
    }
    return values;
}

SoapySettings::Pairs pairs(const Section& section, std::string_view key) {
    SoapySettings::Pairs all;
    for (const auto& entry : entries(section, key))
        all.emplace_back(entry.node().key, entry.text());
    return all;
}

RadioSettings read_radio(const Section& section) {
    RadioSettings radio{.bias_tee = flag_if_set(section, "bias_tee")};
    if (const auto gain = section.find("gain")) {
        const auto word = lower_case(trimmed(gain->text()));
        if (word != "auto" && word.find_first_of("0123456789") == word.npos)
            throw gain->error("must be a number of dB or 'auto', not " + in_quotes(gain->text()));
        radio.gain = word == "auto" ? Gain{.automatic = true} : Gain{.db = decibels(*gain)};
    }
    if (const auto ppm = section.find("ppm"))
        radio.ppm = ppm->quantity(Quantity::number, -1e3, 1e3);
    return radio;
}

}  // namespace

void read_soapy_source(const Section& section, const std::filesystem::path&,
                       SourceSettings& source) {
    SoapySettings soapy{.radio = read_radio(section),
                        .bandwidth_hz = frequency_if_set(section, "bandwidth", 1e10),
                        .driver_settings = pairs(section, "settings"),
                        .stream_args = pairs(section, "stream_args")};
    if (const auto device = section.find("device")) {
        soapy.device = trimmed(device->text());
        // SoapySDR would take a bare word for a key with no value, and open any radio at all.
        if (soapy.device.find('=') == soapy.device.npos)
            throw device->error(fmt::format("must be KEY=VALUE pairs; did you mean {}?",
                                            in_quotes("driver=" + soapy.device)));
    }
    if (const auto channel = section.find("channel")) soapy.channel = count(*channel, 0, 255);
    if (const auto antenna = section.find("antenna")) soapy.antenna = trimmed(antenna->text());
    for (const auto& stage : entries(section, "gains"))
        soapy.gains_db.emplace_back(stage.node().key, decibels(stage));
    if (const auto settle = section.find("settle"))
        soapy.settle_s = settle->quantity(Quantity::duration, 0, 60);
    source.kind = soapy;
}

void read_rtl_tcp_source(const Section& section, const std::filesystem::path&,
                         SourceSettings& source) {
    RtlTcpSettings server{.tunes = flag_if_set(section, "tunes"),
                          .radio = read_radio(section),
                          .digital_agc = flag_if_set(section, "digital_agc"),
                          .offset_tuning = flag_if_set(section, "offset_tuning"),
                          .rtl_crystal_hz = frequency_if_set(section, "rtl_crystal", 1e9),
                          .tuner_crystal_hz = frequency_if_set(section, "tuner_crystal", 1e9)};
    if (const auto address = section.find("address")) server.address = host_and_port(*address);
    if (const auto index = section.find("gain_index")) server.gain_index = count(*index, 0, 65535);
    if (const auto input = section.find("direct_sampling"))
        server.direct_sampling = input->choice_in(direct_sampling_names);
    if (const auto settle = section.find("settle"))
        server.settle_s = settle->quantity(Quantity::duration, 0, 60);
    for (const auto& stage : entries(section, "if_gains")) {
        const auto& name = stage.node().key;
        if (name.size() != 1 || name < "1" || name > "6")
            throw stage.error("is no stage of 'if_gains', which are 1 to 6");
        server.if_gains_db[name[0] - '0'] = decibels(stage);
    }
    if (server.tunes == false)
        for (const auto* const key :
             {"gain", "ppm", "bias_tee", "gain_index", "if_gains", "digital_agc", "direct_sampling",
              "offset_tuning", "rtl_crystal", "tuner_crystal"})
            if (const auto value = section.find(key))
                throw value->error(
                    "is not for a server with 'tunes: false', which is sent nothing");
    source.kind = server;
}

void read_zmq_source(const Section& section, const std::filesystem::path&, SourceSettings& source) {
    ZmqSourceSettings sender{.connect = std::string{trimmed(section.require("connect").text())},
                             .format = format_if_set(section),
                             .pass_tags = flag_if_set(section, "pass_tags")};
    if (const auto key = section.find("key")) sender.key = key->text();
    if (const auto length = section.find("vector_length"))
        sender.vector_length = count(*length, 1, 1 << 20);
    source.kind = sender;
}

void read_udp_source(const Section& section, const std::filesystem::path&, SourceSettings& source) {
    UdpSettings udp{host_and_port(section.require("listen")), format_if_set(section)};
    if (const auto header = section.find("header"))
        udp.header = header->choice_in(udp_header_names);
    source.kind = udp;
}

}  // namespace spectrad::config
