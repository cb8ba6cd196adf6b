#pragma once

#include <cstdint>

namespace spectrad::midgard {

/// A run of bits in an instruction or a descriptor.
struct Field {
    unsigned first, width;

    constexpr std::uint32_t of(std::uint64_t word) const {
        return (word >> first) & ((std::uint64_t{1} << width) - 1);
    }
    constexpr std::int64_t signed_of(std::uint64_t word) const {
        return static_cast<std::int64_t>(word << (64 - first - width)) >> (64 - width);
    }
    template <class Enum>
    constexpr Enum as(std::uint64_t word) const {
        return static_cast<Enum>(of(word));
    }
    /// The word that has `value` in this field, and zeros elsewhere.
    template <class Value>
    constexpr std::uint64_t with(Value value) const {
        return (static_cast<std::uint64_t>(value) & ((std::uint64_t{1} << width) - 1)) << first;
    }
};

}  // namespace spectrad::midgard
