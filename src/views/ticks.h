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
/// as many decimals as tell it from the next. Labels count units of `unit_size`.
Ticks plain_ticks(double low, double high, unsigned most, std::string_view unit = "",
                  double unit_size = 1);

/// The unit that an axis reaching so far from 0 is labelled in.
struct FrequencyUnit {
    std::string_view name;
    double hz;

    static FrequencyUnit for_up_to(double hz);
};

}  // namespace spectrad
