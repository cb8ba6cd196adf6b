#include "core/decibels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace spectrad {
namespace {

using Floats = float __attribute__((vector_size(16)));
using Signed = std::int32_t __attribute__((vector_size(16)));
using Bits = std::uint32_t __attribute__((vector_size(16)));
constexpr std::size_t lanes = 4;

/// The minimax fit of 10 log10(1 + t) / t, for 1 + t from sqrt(1/2) to sqrt(2).
constexpr std::array fit{4.3425926F, -2.1681443F, 1.4650699F, -1.1877833F, 0.76058307F};
constexpr float db_per_octave = 3.01029996F;
constexpr std::uint32_t sqrt_half_bits = 0x3f3504f3, infinity_bits = 0x7f800000;

/// Zero and denormals come out near -382 dB, far enough under the floor for any offset.
Floats decibels(Bits power, float offset_db) noexcept {
    const Signed octaves = std::bit_cast<Signed>(power - sqrt_half_bits) >> 23;
    const Floats t = std::bit_cast<Floats>(power - (std::bit_cast<Bits>(octaves) << 23)) - 1;
    const Floats db = __builtin_convertvector(octaves, Floats) * db_per_octave + offset_db +
                      t * (fit[0] + t * (fit[1] + t * (fit[2] + t * (fit[3] + t * fit[4]))));
    const Floats floor = Floats{} + floor_db;
    return db > floor ? db : floor;
}

}  // namespace

bool to_decibels(std::span<const float> powers, float offset_db, float* into) noexcept {
    // A power is never negative, so only infinity and NaN have bits as high as infinity's.
    Bits highest{};
    const auto convert = [&](std::size_t at, std::size_t count) {
        Bits power{};
        std::memcpy(&power, powers.data() + at, count * sizeof(float));
        highest = highest > power ? highest : power;
        const Floats db = decibels(power, offset_db);
        std::memcpy(into + at, &db, count * sizeof(float));
    };
    const std::size_t whole = powers.size() / lanes * lanes;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < whole; at += lanes) convert(at, lanes);
    if (whole < powers.size()) convert(whole, powers.size() - whole);
    return std::max({highest[0], highest[1], highest[2], highest[3]}) < infinity_bits;
}

}  // namespace spectrad
