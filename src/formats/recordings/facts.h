#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "formats/recordings/sample_type.h"

namespace spectrad {

template <class Value>
struct Fact {
    Value value;
    std::string origin;  ///< For the user: "WAV header", "file name (gqrx)".
};

/// What one witness, such as a header, a name or the user, says of a recording.
struct Facts {
    std::optional<Fact<SampleType>> format;
    std::optional<Fact<double>> sample_rate_hz;
    std::optional<Fact<double>> center_hz;
    std::optional<Fact<std::int64_t>> start_time_ns;

    /// Takes from a lesser witness what is still unknown.
    void fill_from(const Facts& other) {
        if (!format) format = other.format;
        if (!sample_rate_hz) sample_rate_hz = other.sample_rate_hz;
        if (!center_hz) center_hz = other.center_hz;
        if (!start_time_ns) start_time_ns = other.start_time_ns;
    }
};

/// These bounds are far from any radio's, and keep later arithmetic finite.
inline bool is_sample_rate(double hz) noexcept { return hz >= 1e-3 && hz <= 1e12; }
inline bool is_frequency(double hz) noexcept { return std::abs(hz) <= 1e15; }

}  // namespace spectrad
