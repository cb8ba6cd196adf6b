#pragma once

#include <cstdint>
#include <string>

namespace spectrad::watch {

/// With as many decimals as tell it from a frequency `step_hz` away: "433.920 MHz".
std::string frequency_text(double hz, double step_hz);

/// To three figures: "1.76 kHz".
std::string width_text(double hz);

/// Local time, as "14:03:59".
std::string clock_text(std::int64_t time_ns);

}  // namespace spectrad::watch
