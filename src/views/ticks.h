#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spectrad {

struct Tick {
    double value;
    std::string label;
};

/// The marks of an axis, and the unit that their labels are in, such as "MHz".
struct Ticks {
    std::vector<Tick> marks;
    std::string unit;
};

/// At most `most` + 1 marks from `low` to `high`, 1, 2 or 5 times a power of ten apart, each with
/// as many decimals as tell it from the next.
Ticks plain_ticks(double low, double high, unsigned most, std::string_view unit);

/// Likewise, in Hz, kHz, MHz or GHz. The values stay in Hz.
Ticks frequency_ticks(double low_hz, double high_hz, unsigned most);

}  // namespace spectrad
