// What each ALU operation computes.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "panfrost/midgard/encoding.h"
#include "panfrost/midgard/error.h"
#include "panfrost/midgard/thread.h"

namespace spectrad::midgard {

/// Applies `function` to each lane of `a`, or of `a` and `b`, seen as `In`. True is all ones.
template <class In, class Lane, std::size_t count, class Function>
[[gnu::always_inline]] inline std::array<Lane, count> each_lane(const std::array<Lane, count>& a,
                                                                const std::array<Lane, count>& b,
                                                                Function function) {
    std::array<Lane, count> result;
    for (unsigned k = 0; k < count; ++k) {
        const auto value = [&] {
            if constexpr (std::is_invocable_v<Function, In>)
                return function(std::bit_cast<In>(a[k]));
            else
                return function(std::bit_cast<In>(a[k]), std::bit_cast<In>(b[k]));
        }();
        if constexpr (std::is_same_v<decltype(value), const bool>)
            result[k] = value ? std::numeric_limits<Lane>::max() : 0;
        else if constexpr (std::is_same_v<decltype(value), const float>)
            result[k] = std::bit_cast<Lane>(value);
        else
            result[k] = static_cast<Lane>(value);
    }
    return result;
}

template <class Integer>
Integer saturating_add(Integer a, Integer b) {
    using Limits = std::numeric_limits<Integer>;
    Integer sum;
    return !__builtin_add_overflow(a, b, &sum) ? sum : b > 0 ? Limits::max() : Limits::min();
}

template <class Integer>
Integer saturating_subtract(Integer a, Integer b) {
    using Limits = std::numeric_limits<Integer>;
    Integer rest;
    return !__builtin_sub_overflow(a, b, &rest) ? rest : b > 0 ? Limits::min() : Limits::max();
}

template <class Integer>
Integer saturating_truncate(float x) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(x)) return 0;
    return static_cast<Integer>(std::clamp<double>(x, Limits::min(), Limits::max()));
}

inline float rounded_to_zero(double exact) {
    const auto nearest = static_cast<float>(exact);
    return std::abs(nearest) > std::abs(exact) ? std::nextafter(nearest, 0.0f) : nearest;
}

/// Operations on integers of any width.
template <class U>
[[gnu::always_inline]] inline Lanes<U> compute_integers(AluOp op, const Lanes<U>& a,
                                                        const Lanes<U>& b) {
    using S = std::make_signed_t<U>;
    using Promoted = std::common_type_t<U, unsigned>;
    constexpr U shift_mask = 8 * sizeof(U) - 1;
    const auto as_unsigned = [&](auto function) { return each_lane<U>(a, b, function); };
    const auto as_signed = [&](auto function) { return each_lane<S>(a, b, function); };
    using enum AluOp;
    switch (op) {
        case imov: return b;
        case iadd: return as_unsigned(std::plus{});
        case isub: return as_unsigned(std::minus{});
        case ishl_add: return as_unsigned([](U x, U y) { return 2 * x + y; });
        case ishl_sub: return as_unsigned([](U x, U y) { return 2 * x - y; });
        case iadd_sat: return as_signed(saturating_add<S>);
        case uadd_sat: return as_unsigned(saturating_add<U>);
        case isub_sat: return as_signed(saturating_subtract<S>);
        case usub_sat: return as_unsigned(saturating_subtract<U>);
        case imul: return as_unsigned(std::multiplies<Promoted>{});
        case imin: return as_signed([](S x, S y) { return std::min(x, y); });
        case umin: return as_unsigned([](U x, U y) { return std::min(x, y); });
        case imax: return as_signed([](S x, S y) { return std::max(x, y); });
        case umax: return as_unsigned([](U x, U y) { return std::max(x, y); });
        case iabs_diff: return as_signed([](S x, S y) { return x > y ? U(x) - y : U(y) - x; });
        case uabs_diff: return as_unsigned([](U x, U y) { return x > y ? x - y : y - x; });
        case iasr: return as_signed([](S x, S y) { return x >> (y & shift_mask); });
        case ilsr: return as_unsigned([](U x, U y) { return x >> (y & shift_mask); });
        case ishl: return as_unsigned([](U x, U y) { return x << (y & shift_mask); });
        case iand: return as_unsigned(std::bit_and{});
        case ior: return as_unsigned(std::bit_or{});
        case ixor: return as_unsigned(std::bit_xor{});
        case inand: return as_unsigned([](U x, U y) { return ~(x & y); });
        case inor: return as_unsigned([](U x, U y) { return ~(x | y); });
        case inxor: return as_unsigned([](U x, U y) { return ~(x ^ y); });
        case iand_not: return as_unsigned([](U x, U y) { return x & ~y; });
        case ior_not: return as_unsigned([](U x, U y) { return x | ~y; });
        case iclz: return as_unsigned([](U x) { return std::countl_zero(x); });
        case ipopcount: return as_unsigned([](U x) { return std::popcount(x); });
        case ieq: return as_unsigned(std::equal_to{});
        case ine: return as_unsigned(std::not_equal_to{});
        case ult: return as_unsigned(std::less{});
        case ule: return as_unsigned(std::less_equal{});
        case ilt: return as_signed(std::less{});
        case ile: return as_signed(std::less_equal{});
        default:
            fail("unknown ALU operation {:#04x} on {}-bit lanes", static_cast<unsigned>(op),
                 8 * sizeof(U));
    }
}

inline Register in_all_lanes(std::uint32_t word) { return {word, word, word, word}; }

inline Register all_of(const Register& truths) {
    return in_all_lanes(truths[0] & truths[1] & truths[2] & truths[3]);
}

inline Register any_of(const Register& truths) {
    return in_all_lanes(truths[0] | truths[1] | truths[2] | truths[3]);
}

inline Register sum_of(const Register& floats, unsigned count) {
    float sum = 0;
    for (unsigned k = 0; k < count; ++k) sum += std::bit_cast<float>(floats[k]);
    return in_all_lanes(std::bit_cast<std::uint32_t>(sum));
}

/// Operations on 32-bit lanes, which are the only ones in which floats are known.
[[gnu::always_inline]] inline Register compute_words(AluOp op, const Register& a, const Register& b,
                                                     const Register& condition) {
    using std::int32_t, std::uint32_t, std::numbers::pi;
    const auto as_floats = [&](auto function) { return each_lane<float>(a, b, function); };
    const auto as_unsigned = [&](auto function) { return each_lane<uint32_t>(a, b, function); };
    const auto as_signed = [&](auto function) { return each_lane<int32_t>(a, b, function); };
    using enum AluOp;
    switch (op) {
        case fmov: return b;
        case fadd: return as_floats(std::plus{});
        case fmul: return as_floats(std::multiplies{});
        case fmin: return as_floats([](float x, float y) { return y < x || x != x ? y : x; });
        case fmax: return as_floats([](float x, float y) { return y > x || x != x ? y : x; });
        case fround_even: return as_floats([](float x) { return std::rint(x); });
        case ftrunc: return as_floats([](float x) { return std::trunc(x); });
        case ffloor: return as_floats([](float x) { return std::floor(x); });
        case fceil: return as_floats([](float x) { return std::ceil(x); });
        case fdot3: return sum_of(as_floats(std::multiplies{}), 3);
        case fdot4: return sum_of(as_floats(std::multiplies{}), 4);
        case frcp: return as_floats([](float x) { return 1 / x; });
        case frsqrt: return as_floats([](float x) { return 1 / std::sqrt(x); });
        case fsqrt: return as_floats([](float x) { return std::sqrt(x); });
        case fexp2: return as_floats([](float x) { return std::exp2(x); });
        case flog2: return as_floats([](float x) { return std::log2(x); });
        case fsin_pi: return as_floats([](float x) -> float { return std::sin(pi * x); });
        case fcos_pi: return as_floats([](float x) -> float { return std::cos(pi * x); });
        case feq: return as_floats(std::equal_to{});
        case fne: return as_floats(std::not_equal_to{});
        case flt: return as_floats(std::less{});
        case fle: return as_floats(std::less_equal{});
        case fall_eq: return all_of(as_floats(std::equal_to{}));
        case fany_ne: return any_of(as_floats(std::not_equal_to{}));
        case iall_eq: return all_of(as_unsigned(std::equal_to{}));
        case iany_ne: return any_of(as_unsigned(std::not_equal_to{}));
        case f2i_zero: return as_floats(saturating_truncate<int32_t>);
        case f2u_zero: return as_floats(saturating_truncate<uint32_t>);
        case f2i_even:
            return as_floats([](float x) { return saturating_truncate<int32_t>(std::rint(x)); });
        case f2u_even:
            return as_floats([](float x) { return saturating_truncate<uint32_t>(std::rint(x)); });
        case i2f_even: return as_signed([](int32_t x) { return static_cast<float>(x); });
        case u2f_even: return as_unsigned([](uint32_t x) { return static_cast<float>(x); });
        case i2f_zero: return as_signed(rounded_to_zero);
        case u2f_zero: return as_unsigned(rounded_to_zero);
        case iselect_vector:
        case fselect_vector: return blend(condition, a, b);
        default: return compute_integers<uint32_t>(op, a, b);
    }
}

}  // namespace spectrad::midgard
