#include "support/signals.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numbers>
#include <random>

namespace spectrad::test {
namespace {

/// Calls `use(stored type, zero, scale)`. The numbers are spelled out again here on purpose.
template <class Use>
auto with_layout(SampleFormat format, Use use) {
    switch (format) {
        case SampleFormat::cu8: return use(std::uint8_t{}, 127.5, 128.0);
        case SampleFormat::cs8: return use(std::int8_t{}, 0.0, 128.0);
        case SampleFormat::cs16: return use(std::int16_t{}, 0.0, 32768.0);
        default: return use(float{}, 0.0, 1.0);
    }
}

}  // namespace

Signal tone(std::size_t samples, double cycles_per_sample, double amplitude) {
    Signal signal(samples);
    for (std::size_t n = 0; n < samples; ++n) {
        const double cycles = cycles_per_sample * static_cast<double>(n);
        signal[n] = std::polar(amplitude, 2 * std::numbers::pi * (cycles - std::floor(cycles)));
    }
    return signal;
}

Signal seeded_signal(std::size_t samples, std::uint32_t seed) {
    std::mt19937 random{seed};
    const auto uniform = [&] { return static_cast<double>(random()) / 4294967296.0 - 0.5; };
    const auto turn_a = std::polar(1.0, 6 * uniform()), turn_b = std::polar(1.0, 6 * uniform());
    std::complex<double> a = 0.05, b = 0.01;
    double level = 0;
    Signal signal(samples);
    for (std::size_t n = 0; n < samples; ++n, a *= turn_a, b *= turn_b) {
        if (n % 1009 == 0) level = 1.2 + uniform();
        const double i = uniform(), q = uniform();
        signal[n] = a + b + level * std::complex{i, q};
    }
    return signal;
}

Bytes encode(const Signal& signal, SampleFormat format) {
    return with_layout(format, [&]<class Stored>(Stored stored, double zero, double scale) {
        using Limits = std::numeric_limits<Stored>;
        Bytes bytes(signal.size() * 2 * sizeof stored);
        for (std::size_t n = 0; n < 2 * signal.size(); ++n) {
            double value = (n % 2 ? signal[n / 2].imag() : signal[n / 2].real()) * scale + zero;
            if (Limits::is_integer)
                value = std::clamp<double>(std::round(value), Limits::min(), Limits::max());
            stored = static_cast<Stored>(value);
            std::memcpy(&bytes[n * sizeof stored], &stored, sizeof stored);
        }
        return bytes;
    });
}

Signal decode(std::span<const std::byte> bytes, SampleFormat format) {
    return with_layout(format, [&]<class Stored>(Stored, double zero, double scale) {
        std::array<Stored, 2> pair{};
        Signal signal(bytes.size() / sizeof pair);
        for (std::size_t n = 0; n < signal.size(); ++n) {
            std::memcpy(pair.data(), &bytes[n * sizeof pair], sizeof pair);
            signal[n] = {(pair[0] - zero) / scale, (pair[1] - zero) / scale};
        }
        return signal;
    });
}

}  // namespace spectrad::test
