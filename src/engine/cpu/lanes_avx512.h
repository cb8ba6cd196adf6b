#pragma once

// GCC 12 takes the placeholder vectors inside its own intrinsics for uninitialised.
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include "engine/cpu/kernels.h"

// Kept apart from the rest of the program in the same way as lanes_avx2.h.
namespace spectrad::cpu::avx512 {

using Vector = __m512;
struct Pair {
    Vector re, im;
};
struct Four {
    Vector a, b, c, d;
};

inline const float* floats(const std::byte* at) { return reinterpret_cast<const float*>(at); }

inline Vector splat(float value) { return _mm512_set1_ps(value); }
inline Vector load(const std::byte* at) { return _mm512_load_ps(at); }
inline Vector broadcast(const std::byte* at) { return splat(*floats(at)); }
inline void store(std::byte* at, Vector a) { _mm512_store_ps(at, a); }
inline Vector add(Vector a, Vector b) { return _mm512_add_ps(a, b); }
inline Vector sub(Vector a, Vector b) { return _mm512_sub_ps(a, b); }
inline Vector mul(Vector a, Vector b) { return _mm512_mul_ps(a, b); }
inline Vector madd(Vector a, Vector b, Vector c) { return _mm512_fmadd_ps(b, c, a); }
inline Vector msub(Vector a, Vector b, Vector c) { return _mm512_fnmadd_ps(b, c, a); }
inline Vector max(Vector a, Vector b) { return _mm512_max_ps(a, b); }
inline Vector min(Vector a, Vector b) { return _mm512_min_ps(a, b); }

template <int first>
inline Four columns(const std::byte* at, std::ptrdiff_t row_bytes) {
    const auto rows = [&](int n) {
        const auto row = [&](int quarter) { return load(at + (n + 4 * quarter) * row_bytes); };
        constexpr int half = first < 8 ? 0x44 : 0xEE, parity = first % 8 == 0 ? 0x88 : 0xDD;
        return _mm512_shuffle_f32x4(_mm512_shuffle_f32x4(row(0), row(1), half),
                                    _mm512_shuffle_f32x4(row(2), row(3), half), parity);
    };
    const auto evens = [](Vector a, Vector b) { return _mm512_shuffle_ps(a, b, 0x88); };
    const auto odds = [](Vector a, Vector b) { return _mm512_shuffle_ps(a, b, 0xDD); };
    const Vector a = rows(0), b = rows(1), c = rows(2), d = rows(3);
    const Vector even_ab = evens(a, b), even_cd = evens(c, d);
    const Vector odd_ab = odds(a, b), odd_cd = odds(c, d);
    return {evens(even_ab, even_cd), evens(odd_ab, odd_cd), odds(even_ab, even_cd),
            odds(odd_ab, odd_cd)};
}

inline constexpr SampleUnits sample_units{1, 1 << 16, 1 << 16, 1};

/// Each 32-bit lane has I in its lower half, and Q in its upper.
inline Pair split(__m512i both) {
    return {_mm512_cvtepi32_ps(_mm512_slli_epi32(both, 16)),
            _mm512_cvtepi32_ps(_mm512_and_si512(both, _mm512_set1_epi32(-65536)))};
}
inline __m256i load_bytes(const std::byte* at) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
}
inline Pair read_cu8(const std::byte* at) {
    // The bytes 00 v 00 47 are the float 32768 + v.
    const __m512i both = _mm512_cvtepu16_epi32(load_bytes(at));
    const __m512i exponent = _mm512_set1_epi32(0x47000000);
    constexpr __mmask64 second_bytes = 0x2222222222222222;
    const __m512i re = _mm512_or_si512(_mm512_slli_epi16(both, 8), exponent);
    const __m512i im = _mm512_mask_mov_epi8(exponent, second_bytes, both);
    const Vector zero = splat(32768 + 127.5F);
    return {sub(_mm512_castsi512_ps(re), zero), sub(_mm512_castsi512_ps(im), zero)};
}
inline Pair read_cs8(const std::byte* at) { return split(_mm512_cvtepi8_epi16(load_bytes(at))); }
inline Pair read_cs16(const std::byte* at) { return split(_mm512_loadu_si512(at)); }
inline Pair read_cf32(const std::byte* at) {
    const Vector a = _mm512_loadu_ps(at), b = _mm512_loadu_ps(at + 64);
    const __m512i even =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i odd = _mm512_or_si512(even, _mm512_set1_epi32(1));
    return {_mm512_permutex2var_ps(a, even, b), _mm512_permutex2var_ps(a, odd, b)};
}

}  // namespace spectrad::cpu::avx512
