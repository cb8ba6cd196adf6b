#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/sample_format.h"

namespace spectrad {

enum class NumberKind : std::uint8_t { unsigned_integer, signed_integer, floating };

/// How a recording stores one sample of one channel.
struct SampleType {
    NumberKind kind = NumberKind::unsigned_integer;
    std::size_t number_bytes = 1;
    bool big_endian = false;  ///< Never set for numbers of one byte.
    bool real = false;
    bool low_24_bits = false;  ///< Of a 4-byte integer, whose top byte is padding.
    bool zero_at_128 = false;  ///< Of an unsigned byte in a WAV. A radio's is at 127.5.

    std::size_t numbers() const noexcept { return real ? 1 : 2; }
    std::size_t bytes() const noexcept { return numbers() * number_bytes; }
    bool operator==(const SampleType&) const = default;
};

/// Whether there is a converter for numbers of this kind and width.
bool is_readable(NumberKind kind, std::size_t number_bytes) noexcept;

/// Knows our names (cs16, rf32_be), SigMF's (ci16_le), UHD's (sc16) and URH's (complex32s), in any
/// letter case.
std::optional<SampleType> find_sample_type(std::string_view name);

/// The same, but throws InputError, which lists the names.
SampleType parse_sample_type(std::string_view name);

std::string name_of(const SampleType& type);

/// "16-bit signed IQ".
std::string in_words(const SampleType& type);

/// The narrowest format that holds every value of the type; cf32 where none does.
SampleFormat engine_format(const SampleType& type) noexcept;

/// Whether engines read the type as it is stored.
bool is_engine_format(const SampleType& type) noexcept;

}  // namespace spectrad
