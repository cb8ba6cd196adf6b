#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/recordings/facts.h"

namespace spectrad {

struct NameFacts {
    Facts facts;
    /// The writer marks the file as sound, so that two channels are left and right, not I and Q.
    bool audio = false;
    /// The frequencies in a name of no known pattern. Any may be a bandwidth, or the rate.
    std::vector<double> loose_hz;
    /// The name's date and time as if they were UTC, whichever clock they came from.
    std::optional<std::int64_t> written_time_ns;
    bool written_in_utc = false;
    std::vector<std::string> warnings;
};

/// What the last part of a path tells. Never throws InputError: a name may tell nothing.
NameFacts read_file_name(std::string_view name);

// The parts of a name that are not any one program's.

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
