#pragma once

#include <cstdint>
#include <cstring>

#include "core/sample_format.h"

namespace spectrad {

/// Calls `use` with a zero of the type in which the format stores I and Q.
template <class Use>
decltype(auto) with_stored_type(SampleFormat format, Use&& use) {
    switch (format) {
        case SampleFormat::cu8: return use(std::uint8_t{});
        case SampleFormat::cs8: return use(std::int8_t{});
        case SampleFormat::cs16: return use(std::int16_t{});
        default: return use(float{});
    }
}

/// I and Q of one sample, as stored.
template <class Stored>
std::array<Stored, 2> load_sample(const std::byte* samples, std::size_t index) noexcept {
    std::array<Stored, 2> sample;
    std::memcpy(sample.data(), samples + index * sizeof sample, sizeof sample);
    return sample;
}

template <class Stored>
void store_sample(std::byte* samples, std::size_t index, std::array<Stored, 2> sample) noexcept {
    std::memcpy(samples + index * sizeof sample, sample.data(), sizeof sample);
}

}  // namespace spectrad
