#pragma once

#include <arm_neon.h>

#include "engine/cpu/kernels.h"

namespace spectrad::cpu::neon64 {

using Vector = float32x4_t;
struct Pair {
    Vector re, im;
};
struct Four {
    Vector a, b, c, d;
};

inline const float* floats(const std::byte* at) { return reinterpret_cast<const float*>(at); }
inline const std::uint8_t* bytes(const std::byte* at) {
    return reinterpret_cast<const std::uint8_t*>(at);
}

inline Vector splat(float value) { return vdupq_n_f32(value); }
inline Vector load(const std::byte* at) { return vld1q_f32(floats(at)); }
inline Vector broadcast(const std::byte* at) { return vdupq_n_f32(*floats(at)); }
inline void store(std::byte* at, Vector a) { vst1q_f32(reinterpret_cast<float*>(at), a); }
inline Vector add(Vector a, Vector b) { return vaddq_f32(a, b); }
inline Vector sub(Vector a, Vector b) { return vsubq_f32(a, b); }
inline Vector mul(Vector a, Vector b) { return vmulq_f32(a, b); }
inline Vector madd(Vector a, Vector b, Vector c) { return vfmaq_f32(a, b, c); }
inline Vector msub(Vector a, Vector b, Vector c) { return vfmsq_f32(a, b, c); }
inline Vector max(Vector a, Vector b) { return vmaxq_f32(a, b); }
inline Vector min(Vector a, Vector b) { return vminq_f32(a, b); }

inline Four columns(const std::byte* at, std::ptrdiff_t row_bytes) {
    const auto even = vzipq_f32(load(at), load(at + 2 * row_bytes));
    const auto odd = vzipq_f32(load(at + row_bytes), load(at + 3 * row_bytes));
    const auto low = vzipq_f32(even.val[0], odd.val[0]), high = vzipq_f32(even.val[1], odd.val[1]);
    return {low.val[0], low.val[1], high.val[0], high.val[1]};
}

inline constexpr SampleUnits sample_units{256, 256, 1, 1};

/// Each 32-bit lane has I in its lower half, and Q in its upper.
inline Pair split(int16x8_t interleaved) {
    const int32x4_t both = vreinterpretq_s32_s16(interleaved);
    return {vcvtq_n_f32_s32(vshlq_n_s32(both, 16), 16), vcvtq_f32_s32(vshrq_n_s32(both, 16))};
}
inline Pair read_cu8(const std::byte* at) {
    const uint16x8_t wide = vshll_n_u8(vld1_u8(bytes(at)), 8);
    return split(vreinterpretq_s16_u16(vsubq_u16(wide, vdupq_n_u16(0x7F80))));
}
inline Pair read_cs8(const std::byte* at) {
    return split(vreinterpretq_s16_u16(vshll_n_u8(vld1_u8(bytes(at)), 8)));
}
inline Pair read_cs16(const std::byte* at) {
    return split(vreinterpretq_s16_u8(vld1q_u8(bytes(at))));
}
inline Pair read_cf32(const std::byte* at) {
    const auto parts = vld2q_f32(floats(at));
    return {parts.val[0], parts.val[1]};
}

}  // namespace spectrad::cpu::neon64
