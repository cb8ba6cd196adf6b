#pragma once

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

}  // namespace spectrad
