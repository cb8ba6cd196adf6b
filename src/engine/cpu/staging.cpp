#include "engine/cpu/staging.h"

#include <array>
#include <cstring>
#include <numbers>

namespace spectrad::cpu {
namespace {

template <class Number>
Number number_at(const std::byte* numbers, std::size_t index) noexcept {
    Number number;
    std::memcpy(&number, numbers + index * sizeof number, sizeof number);
    return number;
}

template <class Stored>
void to_floats(const Frame& frame, float zero, std::size_t size, float unit,
               float* __restrict to) noexcept {
    const std::byte* from = frame.samples;
    const float i = zero + frame.offset.i, q = zero + frame.offset.q;
    for (std::size_t n = 0; n < size; ++n) {
        to[2 * n] = (static_cast<float>(number_at<Stored>(from, 2 * n)) - i) * unit;
        to[2 * n + 1] = (static_cast<float>(number_at<Stored>(from, 2 * n + 1)) - q) * unit;
    }
}

/// The phase is 0 in the middle of the frame, and so at most a quarter turn at its ends. That far,
/// six terms of Taylor's series are right to 5e-7.
void shift(float bins, std::int32_t size, float* values) noexcept {
    const float step = 2 * std::numbers::pi_v<float> * bins / static_cast<float>(size);
    const std::int32_t middle = size / 2;
    for (std::int32_t n = 0; n < size; ++n, values += 2) {
        const float angle = static_cast<float>(n - middle) * step, square = angle * angle;
        const auto series = [square](const std::array<float, 6>& factorials) {
            float sum = 1 / factorials[5];
            for (int k = 4; k >= 0; --k) sum = 1 / factorials[k] - sum * square;
            return sum;
        };
        const float cosine = series({1, 2, 24, 720, 40'320, 3'628'800});
        const float sine = series({1, 6, 120, 5040, 362'880, 39'916'800}) * angle;
        const float i = values[0], q = values[1];
        values[0] = i * cosine - q * sine;
        values[1] = q * cosine + i * sine;
    }
}

template <class Number>
void together(const std::byte* first, const std::byte* second, std::size_t size,
              std::byte* __restrict to) noexcept {
    for (std::size_t n = 0; n < size; ++n) {
        const auto i = number_at<Number>(first, 2 * n), q = number_at<Number>(second, 2 * n);
        std::memcpy(to + 2 * n * sizeof i, &i, sizeof i);
        std::memcpy(to + (2 * n + 1) * sizeof q, &q, sizeof q);
    }
}

}  // namespace

void stage_as_floats(const Frame& frame, SampleFormat format, std::uint32_t size, float unit,
                     float* to) noexcept {
    const auto zero = static_cast<float>(zero_level(format));
    switch (format) {
        case SampleFormat::cu8: to_floats<std::uint8_t>(frame, zero, size, unit, to); break;
        case SampleFormat::cs8: to_floats<std::int8_t>(frame, zero, size, unit, to); break;
        case SampleFormat::cs16: to_floats<std::int16_t>(frame, zero, size, unit, to); break;
        case SampleFormat::cf32: to_floats<float>(frame, zero, size, unit, to); break;
    }
    if (frame.shift_bins != 0) shift(frame.shift_bins, static_cast<std::int32_t>(size), to);
}

void stage_together(const std::byte* first, const std::byte* second, SampleFormat format,
                    std::uint32_t size, std::byte* to) noexcept {
    if (format == SampleFormat::cf32) return together<std::uint32_t>(first, second, size, to);
    if (format == SampleFormat::cs16) return together<std::uint16_t>(first, second, size, to);
    together<std::uint8_t>(first, second, size, to);
}

}  // namespace spectrad::cpu
