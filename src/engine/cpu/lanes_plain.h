#pragma once

#include <cstring>

#include "engine/cpu/kernels.h"

// One lane, for any processor. The other lanes_*.h do the same for each lane of a vector.
namespace spectrad::cpu::plain {

using Vector = float;
struct Pair {
    Vector re, im;
};
struct Four {
    Vector a, b, c, d;
};

template <class T>
inline Vector read(const std::byte* at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return static_cast<Vector>(value);
}

inline Vector splat(float value) { return value; }
inline Vector load(const std::byte* at) { return read<float>(at); }
inline Vector broadcast(const std::byte* at) { return load(at); }
inline void store(std::byte* at, Vector a) { std::memcpy(at, &a, sizeof a); }
inline Vector add(Vector a, Vector b) { return a + b; }
inline Vector sub(Vector a, Vector b) { return a - b; }
inline Vector mul(Vector a, Vector b) { return a * b; }
inline Vector madd(Vector a, Vector b, Vector c) { return a + b * c; }
inline Vector msub(Vector a, Vector b, Vector c) { return a - b * c; }
inline Vector max(Vector a, Vector b) { return a > b ? a : b; }
inline Vector min(Vector a, Vector b) { return a < b ? a : b; }

/// The real parts of four consecutive numbers of a row, or their imaginary parts; a row per lane.
inline Four columns(const std::byte* at, std::ptrdiff_t /*row_bytes*/) {
    return {load(at), load(at + 8), load(at + 16), load(at + 24)};
}

inline constexpr SampleUnits sample_units{1, 1, 1, 1};

template <class T>
inline Pair read_pair(const std::byte* at) {
    return {read<T>(at), read<T>(at + sizeof(T))};
}
inline Pair read_cu8(const std::byte* at) {
    const Pair stored = read_pair<std::uint8_t>(at);
    return {stored.re - 127.5F, stored.im - 127.5F};
}
inline Pair read_cs8(const std::byte* at) { return read_pair<std::int8_t>(at); }
inline Pair read_cs16(const std::byte* at) { return read_pair<std::int16_t>(at); }
inline Pair read_cf32(const std::byte* at) { return read_pair<float>(at); }

}  // namespace spectrad::cpu::plain
