#pragma once

#include <span>

#include "formats/recordings/file_name.h"

namespace spectrad {

inline constexpr std::string_view plain_origin = "file name";

/// The rate and frequencies among a name's words, by rtl_433's units: g001_433.92M_250k.
NameFacts from_tokens(std::string_view name);

/// The only one, or the one that is far above the rate where the others could be bandwidths.
std::optional<Fact<double>> center_among(std::span<const double> candidates_hz,
                                         const std::optional<Fact<double>>& rate_hz);

/// "868.1 MHz and 125 kHz".
std::string in_a_list(std::span<const double> values, std::string_view unit);

/// Nothing if `text` is no frequency or rate that `fits`.
std::optional<Fact<double>> hertz(std::string_view text, bool (*fits)(double),
                                  std::string_view origin);

/// Whether the number at `start` may be decimals, as in URH's 433_92. A date, a time, a counter
/// with leading zeros and the 16 of cs16 are no whole part.
bool may_be_decimals(std::string_view text, std::size_t start);

/// The quantity that ends a field of URH's, whatever a user has put before it: door_433_92mhz.
std::string urh_quantity(std::string_view field);

}  // namespace spectrad
