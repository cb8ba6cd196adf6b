#include "sources/live/live_keys.h"

#include <fmt/core.h>

#include "core/endpoint_address.h"
#include "core/text.h"

namespace spectrad::config {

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

std::optional<double> settle_if_set(const Section& section) {
    const auto value = section.find("settle");
    return value ? std::optional{value->quantity(Quantity::duration, 0, 60)} : std::nullopt;
}

std::string host_and_port(const Value& value) {
    const auto& text = value.text();
    value.origin().blamed_for([&] { parse_address(text); });
    return std::string{trimmed(text)};
}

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

}  // namespace spectrad::config
