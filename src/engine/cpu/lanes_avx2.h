#pragma once

#include <immintrin.h>

#include "engine/cpu/kernels.h"

// Only the generated kernels are compiled with -mavx2. They call nothing outside this namespace,
// so the linker cannot hand an AVX2 copy of a shared inline function to the rest of the program.
namespace spectrad::cpu::avx2 {

using Vector = __m256;
struct Pair {
    Vector re, im;
};
struct Four {
    Vector a, b, c, d;
};

inline const float* floats(const std::byte* at) { return reinterpret_cast<const float*>(at); }

inline Vector splat(float value) { return _mm256_set1_ps(value); }
inline Vector load(const std::byte* at) { return _mm256_load_ps(floats(at)); }
inline Vector broadcast(const std::byte* at) { return _mm256_broadcast_ss(floats(at)); }
inline void store(std::byte* at, Vector a) { _mm256_store_ps(reinterpret_cast<float*>(at), a); }
inline Vector add(Vector a, Vector b) { return _mm256_add_ps(a, b); }
inline Vector sub(Vector a, Vector b) { return _mm256_sub_ps(a, b); }
inline Vector mul(Vector a, Vector b) { return _mm256_mul_ps(a, b); }
inline Vector madd(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(b, c, a); }
inline Vector msub(Vector a, Vector b, Vector c) { return _mm256_fnmadd_ps(b, c, a); }
inline Vector max(Vector a, Vector b) { return _mm256_max_ps(a, b); }
inline Vector min(Vector a, Vector b) { return _mm256_min_ps(a, b); }

/// Crossing between the halves of a register is cheaper in the load than in a shuffle.
inline Vector load_halves(const std::byte* low, const std::byte* high) {
    return _mm256_loadu2_m128(floats(high), floats(low));
}
inline Vector evens(Vector a, Vector b) { return _mm256_shuffle_ps(a, b, 0x88); }
inline Vector odds(Vector a, Vector b) { return _mm256_shuffle_ps(a, b, 0xDD); }

template <int first>
inline Four columns(const std::byte* at, std::ptrdiff_t row_bytes) {
    const auto rows = [&](int n) {
        return _mm256_permute2f128_ps(load(at + n * row_bytes), load(at + (n + 4) * row_bytes),
                                      first == 0 ? 0x20 : 0x31);
    };
    const Vector a = rows(0), b = rows(1), c = rows(2), d = rows(3);
    const Vector even_ab = evens(a, b), even_cd = evens(c, d);
    const Vector odd_ab = odds(a, b), odd_cd = odds(c, d);
    return {evens(even_ab, even_cd), evens(odd_ab, odd_cd), odds(even_ab, even_cd),
            odds(odd_ab, odd_cd)};
}

inline constexpr SampleUnits sample_units{1, 1 << 24, 1 << 16, 1};

inline __m256i load_twice(const std::byte* at) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at)));
}

/// Shuffles the bytes by the patterns `low` and `high` in the two halves of the register, with
/// `step` more in each lane than in the one before.
inline __m256i spread(__m256i bytes, int low, int high, int step) {
    return _mm256_shuffle_epi8(
        bytes, _mm256_setr_epi32(low, low + step, low + 2 * step, low + 3 * step, high + 4 * step,
                                 high + 5 * step, high + 6 * step, high + 7 * step));
}

inline Pair read_cu8(const std::byte* at) {
    // The bytes 00 v 00 47 are the float 32768 + v. Each half of the register needs only four of
    // the samples, so the 47 and the zeros can take the place of the others.
    const __m256i bytes = _mm256_blend_epi32(load_twice(at), _mm256_set1_epi32(0x47), 0x3C);
    const Vector zero = splat(32768 + 127.5F);
    return {sub(_mm256_castsi256_ps(spread(bytes, 0x08090009, 0x00010001, 0x200)), zero),
            sub(_mm256_castsi256_ps(spread(bytes, 0x08090109, 0x00010101, 0x200)), zero)};
}
inline Pair read_cs8(const std::byte* at) {
    const __m256i bytes = load_twice(at);
    return {_mm256_cvtepi32_ps(spread(bytes, 0x00808080, 0x00808080, 0x02000000)),
            _mm256_cvtepi32_ps(spread(bytes, 0x01808080, 0x01808080, 0x02000000))};
}
inline Pair read_cs16(const std::byte* at) {
    const __m256i both = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
    return {_mm256_cvtepi32_ps(_mm256_slli_epi32(both, 16)),
            _mm256_cvtepi32_ps(_mm256_and_si256(both, _mm256_set1_epi32(-65536)))};
}
inline Pair read_cf32(const std::byte* at) {
    const Vector a = load_halves(at, at + 32), b = load_halves(at + 16, at + 48);
    return {evens(a, b), odds(a, b)};
}

}  // namespace spectrad::cpu::avx2
