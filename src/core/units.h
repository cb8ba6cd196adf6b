#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spectrad {

enum class Quantity {
    number,     ///< 8.6
    count,      ///< 2048, 1e6
    frequency,  ///< 2400000, 2.4e6, 2.4M, 2.4 MHz, 2400k, 2.4 MS/s; in Hz
    duration,   ///< 0.1, 100ms, 10 s, 5 min, 1h, 2 days, 1w; in seconds
    size,       ///< 500 MB, 2GiB, 4k; in bytes
    fraction,   ///< 0.5, 50%
    decibels,   ///< 20, 20 dB
};

/// Reads a finite quantity as people type it. Throws InputError, which names the cause.
double parse_quantity(std::string_view text, Quantity kind);

/// A Quantity::size in whole bytes. A small number needs its unit. Throws InputError.
std::uint64_t parse_size(std::string_view text);

/// "433.92 MHz"; with the unit "S/s", "2.4 MS/s".
std::string format_si(double value, std::string_view unit);

/// "524.3 ms", "2 h 5 min".
std::string format_duration(double seconds);

/// "1.5 MiB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace spectrad
