#include "dsp/down_converter_kernels.h"

#include <cstdint>
#include <cstring>
#include <utility>

#if defined(__ARM_NEON) && defined(__ARM_FEATURE_FMA)
#include <arm_neon.h>
#define SPECTRAD_DSP_NEON
#endif

namespace spectrad::dsp {
namespace {

/// The compiler's own vectors, which become SSE on x86 and scalar code on armv7.
struct PlainLanes {
    using Vector [[gnu::vector_size(16)]] = float;
    using Integers [[gnu::vector_size(16)]] = std::int32_t;
    using Words [[gnu::vector_size(16)]] = std::uint32_t;
    using HalfWords [[gnu::vector_size(8)]] = std::uint16_t;
    struct Pair {
        Vector re, im;
    };

    template <class T>
    static T fetch(const void* at) {
        T value;
        std::memcpy(&value, at, sizeof value);
        return value;
    }
    template <class T>
    static const T* step(const T*& at, std::size_t count) {
        return std::exchange(at, at + count);
    }
    static Vector load(const float* at) { return fetch<Vector>(at); }
    static Vector splat(float a) { return Vector{a, a, a, a}; }
    static Vector add(Vector a, Vector b) { return a + b; }
    static Vector mul(Vector a, Vector b) { return a * b; }
    static Vector madd(Vector a, Vector b, Vector c) { return a + b * c; }
    static Vector msub(Vector a, Vector b, Vector c) { return a - b * c; }
    /// The sum of each one's lanes.
    static Vector totals(Vector a, Vector b, Vector c, Vector d) {
        const auto pairs = [](Vector x, Vector y) {
            return Vector{x[0], x[1], y[0], y[1]} + Vector{x[2], x[3], y[2], y[3]};
        };
        const Vector x = pairs(a, b), y = pairs(c, d);
        return Vector{x[0], x[2], y[0], y[2]} + Vector{x[1], x[3], y[1], y[3]};
    }
    static void write(Complex* at, Pair x) {
        for (std::size_t lane = 0; lane < lane_count; ++lane) at[lane] = {x.re[lane], x.im[lane]};
    }

    /// The signed field of each lane that begins at bit `first`.
    static Vector field(Words words, int first, int bits) {
        const auto top = __builtin_convertvector(words << (32 - first - bits), Integers);
        return __builtin_convertvector(top >> (32 - bits), Vector);
    }
    template <SampleFormat format>
    static Pair read(const void* at) {
        if constexpr (format == SampleFormat::cf32) {
            const auto x = fetch<Vector>(at), y = load(static_cast<const float*>(at) + lane_count);
            return {Vector{x[0], x[2], y[0], y[2]}, Vector{x[1], x[3], y[1], y[3]}};
        } else if constexpr (format == SampleFormat::cs16) {
            const auto words = fetch<Words>(at);
            return {field(words, 0, 16), field(words, 16, 16)};
        } else {
            const auto words = __builtin_convertvector(fetch<HalfWords>(at), Words);
            if (format == SampleFormat::cs8) return {field(words, 0, 8), field(words, 8, 8)};
            return {field(words ^ 0x8080, 0, 8) + 0.5F, field(words ^ 0x8080, 8, 8) + 0.5F};
        }
    }
};

#ifdef SPECTRAD_DSP_NEON
struct NeonLanes {
    using Vector = float32x4_t;
    struct Pair {
        Vector re, im;
    };

    /// Moves a pointer on, out of GCC's sight. It then lets the load do that, where it would
    /// otherwise work out each address afresh.
    template <class T>
    static const T* step(const T*& at, std::size_t count) {
        asm("" : "+r"(at));
        return std::exchange(at, at + count);
    }
    static Vector load(const float* at) { return vld1q_f32(at); }
    static Vector splat(float a) { return vdupq_n_f32(a); }
    static Vector add(Vector a, Vector b) { return vaddq_f32(a, b); }
    static Vector mul(Vector a, Vector b) { return vmulq_f32(a, b); }
    static Vector madd(Vector a, Vector b, Vector c) { return vfmaq_f32(a, b, c); }
    static Vector msub(Vector a, Vector b, Vector c) { return vfmsq_f32(a, b, c); }
    static Vector totals(Vector a, Vector b, Vector c, Vector d) {
        const auto halves = [](Vector x) { return vadd_f32(vget_low_f32(x), vget_high_f32(x)); };
        return vcombine_f32(vpadd_f32(halves(a), halves(b)), vpadd_f32(halves(c), halves(d)));
    }
    static void write(Complex* at, Pair x) {
        vst2q_f32(reinterpret_cast<float*>(at), float32x4x2_t{{x.re, x.im}});
    }

    /// Each 32-bit lane has I in its lower half and Q in its upper, with `point` fractional bits.
    template <int point>
    static Pair split(uint16x8_t interleaved) {
        const int32x4_t both = vreinterpretq_s32_u16(interleaved);
        const Vector i = vcvtq_n_f32_s32(vshlq_n_s32(both, 16), 16 + point);
        if constexpr (point == 0)
            return {i, vcvtq_f32_s32(vshrq_n_s32(both, 16))};
        else
            return {i, vcvtq_n_f32_s32(vshrq_n_s32(both, 16), point)};
    }
    template <SampleFormat format>
    static Pair read(const void* at) {
        const auto* bytes = static_cast<const std::uint8_t*>(at);
        if constexpr (format == SampleFormat::cf32) {
            const auto parts = vld2q_f32(static_cast<const float*>(at));
            return {parts.val[0], parts.val[1]};
        } else if constexpr (format == SampleFormat::cs16) {
            return split<0>(vreinterpretq_u16_u8(vld1q_u8(bytes)));
        } else {
            const uint16x8_t wide = vshll_n_u8(vld1_u8(bytes), 8);
            if (format == SampleFormat::cs8) return split<8>(wide);
            return split<8>(vsubq_u16(wide, vdupq_n_u16(0x7F80)));
        }
    }
};
#endif

template <class L>
struct LoopsIn {
    using Vector = typename L::Vector;
    using Pair = typename L::Pair;

    static Pair times(Pair a, Pair b) {
        return {L::msub(L::mul(a.re, b.re), a.im, b.im), L::madd(L::mul(a.re, b.im), a.im, b.re)};
    }
    static Pair weighted(Pair sum, Pair x, Vector weight) {
        return {L::madd(sum.re, x.re, weight), L::madd(sum.im, x.im, weight)};
    }
    static Pair spread(Complex x) { return {L::splat(x.real()), L::splat(x.imag())}; }
    static Pair read_complex(const Complex* at) { return L::template read<SampleFormat::cf32>(at); }
    static Vector next(const float*& at) { return L::load(L::step(at, lane_count)); }

    template <SampleFormat format, bool real>
    static Pair next_mixed(const std::byte*& samples, const float*& table) {
        const Pair x =
            L::template read<format>(L::step(samples, lane_count * bytes_per_sample(format)));
        const Pair phasor{next(table), next(table)};
        return real ? Pair{L::mul(x.re, phasor.re), L::mul(x.re, phasor.im)} : times(x, phasor);
    }

    template <SampleFormat format, bool real>
    static void mix(const std::byte* block, MixerTable table, Complex turn, Complex* out) {
        const Pair turns = spread(turn);
        for (const float *at = table.data(), *end = at + table.size(); at != end;) {
            L::write(out, times(next_mixed<format, real>(block, at), turns));
            at += spline_pieces * lane_count;
            out += lane_count;
        }
    }

    template <SampleFormat format, bool real>
    static void fold(const std::byte* block, MixerTable table, Complex turn, Complex* sums) {
        Pair a = spread(0), b = a, c = a, d = a;  // Not an array, which GCC would keep in memory.
        for (const float *at = table.data(), *end = at + table.size(); at != end;) {
            const Pair x = next_mixed<format, real>(block, at);
            a = weighted(a, x, next(at));
            b = weighted(b, x, next(at));
            c = weighted(c, x, next(at));
            d = weighted(d, x, next(at));
        }
        const Pair parts{L::totals(a.re, b.re, c.re, d.re), L::totals(a.im, b.im, c.im, d.im)};
        const Pair turned = times(parts, spread(turn)), before = read_complex(sums);
        L::write(sums, {L::add(before.re, turned.re), L::add(before.im, turned.im)});
    }

    static Complex dot(const Complex* samples, const float* taps, std::size_t count) {
        Pair even = spread(0), odd = even;  // Two sums, so that neither waits for the other.
        for (const float* end = taps + count; taps != end;) {
            even = weighted(even, read_complex(L::step(samples, lane_count)), next(taps));
            odd = weighted(odd, read_complex(L::step(samples, lane_count)), next(taps));
        }
        const Vector re = L::add(even.re, odd.re), im = L::add(even.im, odd.im);
        const Vector sums = L::totals(re, im, re, im);
        return {sums[0], sums[1]};
    }

    template <SampleFormat format>
    static MixerKernels mixer_of(bool real) {
        return real ? MixerKernels{mix<format, true>, fold<format, true>}
                    : MixerKernels{mix<format, false>, fold<format, false>};
    }
    static MixerKernels mixer(SampleFormat format, bool real) {
        switch (format) {
            case SampleFormat::cu8: return mixer_of<SampleFormat::cu8>(real);
            case SampleFormat::cs8: return mixer_of<SampleFormat::cs8>(real);
            case SampleFormat::cs16: return mixer_of<SampleFormat::cs16>(real);
            default: return mixer_of<SampleFormat::cf32>(real);
        }
    }

    static constexpr Kernels kernels{mixer, dot};
};

}  // namespace

const Kernels& plain_kernels() { return LoopsIn<PlainLanes>::kernels; }

#ifdef SPECTRAD_DSP_NEON
const Kernels& best_kernels() { return LoopsIn<NeonLanes>::kernels; }
#else
const Kernels& best_kernels() { return plain_kernels(); }
#endif

}  // namespace spectrad::dsp
