#include <cmath>
#include <complex>
#include <cstring>

#include "engine/gpu/self_test.h"

namespace spectrad::gpu {
namespace {

template <class Stored>
void write_as(std::span<std::byte> samples, SampleFormat format, std::uint32_t state) {
    const auto noise = [&state] {
        state = state * 1664525 + 1013904223;
        return state / 4294967296.0 - 0.5;
    };
    const auto stored = [format](double value) {
        return static_cast<Stored>(value * full_scale(format) + zero_level(format));
    };
    const auto turn = std::polar(1.0, 0.77 + noise());
    std::complex<double> tone = 0.2;
    for (std::size_t at = 0; at < samples.size(); at += 2 * sizeof(Stored), tone *= turn) {
        const std::array pair{stored(tone.real() + 1.5 * noise()),
                              stored(tone.imag() + 1.5 * noise())};
        std::memcpy(&samples[at], pair.data(), sizeof pair);
    }
}

}  // namespace

void write_known_signal(std::span<std::byte> samples, SampleFormat format, std::uint32_t seed) {
    switch (format) {
        case SampleFormat::cu8: return write_as<std::uint8_t>(samples, format, seed);
        case SampleFormat::cs8: return write_as<std::int8_t>(samples, format, seed);
        case SampleFormat::cs16: return write_as<std::int16_t>(samples, format, seed);
        case SampleFormat::cf32: return write_as<float>(samples, format, seed);
    }
}

}  // namespace spectrad::gpu
