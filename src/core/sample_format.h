#pragma once

#include "core/names.h"

namespace spectrad {

/// The layouts that engines read: interleaved I then Q, little-endian.
/// At full scale 1, cu8 is (v - 127.5)/128, cs8 is v/128, cs16 is v/32768 and cf32 is as stored.
enum class SampleFormat { cu8, cs8, cs16, cf32 };

inline constexpr std::array<Named<SampleFormat>, 4> sample_format_names{{
    {"cu8", SampleFormat::cu8},
    {"cs8", SampleFormat::cs8},
    {"cs16", SampleFormat::cs16},
    {"cf32", SampleFormat::cf32},
}};

constexpr std::string_view name_of(SampleFormat format) {
    return name_in(sample_format_names, format);
}

constexpr std::size_t bytes_per_sample(SampleFormat format) {
    return format == SampleFormat::cf32 ? 8 : format == SampleFormat::cs16 ? 4 : 2;
}

/// What a stored value is divided by, once its zero level has been taken off.
constexpr double full_scale(SampleFormat format) {
    return format == SampleFormat::cf32 ? 1 : format == SampleFormat::cs16 ? 32768 : 128;
}

/// The stored value that means no signal.
constexpr double zero_level(SampleFormat format) { return format == SampleFormat::cu8 ? 127.5 : 0; }

}  // namespace spectrad
