#pragma once

#include "sources/live/radio_settings.h"
#include "sources/source_settings.h"

/// Readers of the keys that several live sources have.
namespace spectrad::config {

double decibels(const Value& value);
std::uint32_t count(const Value& value, double least, double most);
std::string host_and_port(const Value& value);

std::optional<bool> flag_if_set(const Section& section, std::string_view key);
std::optional<double> frequency_if_set(const Section& section, std::string_view key, double most);
std::optional<SampleFormat> format_if_set(const Section& section);
std::optional<double> settle_if_set(const Section& section);

/// The entries of a map whose keys are the radio's, and not ours. None if it is not set.
std::vector<Value> entries(const Section& section, std::string_view key);

RadioSettings read_radio(const Section& section);

/// Throws InputError unless the radio's gain is fixed, by `gain` or otherwise.
GainKey fixed_gain(const RadioSettings& radio, bool set_otherwise, bool digital_agc);

}  // namespace spectrad::config
