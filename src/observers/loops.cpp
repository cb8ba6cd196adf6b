#include "observers/loops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/maxima.h"

namespace spectrad::loops {
namespace {

using Floats = float __attribute__((vector_size(16)));
using Signed = std::int32_t __attribute__((vector_size(16)));
constexpr std::size_t lanes = 4;
constexpr float octaves_per_db = 0.332192809F;
constexpr float lowest = std::numeric_limits<float>::lowest();

constexpr auto greater = [](auto a, auto b) { return a > b ? a : b; };
constexpr auto lesser = [](auto a, auto b) { return a < b ? a : b; };
constexpr auto plus = [](auto a, auto b) { return a + b; };

Floats load(const float* from) noexcept {
    Floats values;
    std::memcpy(&values, from, sizeof values);
    return values;
}

void store(Floats values, float* into) noexcept { std::memcpy(into, &values, sizeof values); }

float fold(Floats v, auto combine) noexcept {
    return combine(combine(v[0], v[1]), combine(v[2], v[3]));
}

/// Lane i of the result is the fold of vector i: a third of the work of folding each alone.
Floats fold_four(const std::array<Floats, lanes>& v, auto combine) noexcept {
    const auto pair = [&](Floats a, Floats b) {
        return combine(__builtin_shufflevector(a, b, 0, 2, 4, 6),
                       __builtin_shufflevector(a, b, 1, 3, 5, 7));
    };
    return pair(pair(v[0], v[1]), pair(v[2], v[3]));
}

template <std::size_t width>
std::size_t summarise_in_fours(std::span<const float> values, float* means,
                               float* greatest) noexcept {
    const std::size_t cells = values.size() / (width * lanes) * lanes;
    for (std::size_t cell = 0; cell < cells; cell += lanes) {
        std::array<Floats, lanes> sums, tops;
        for (std::size_t i = 0; i < lanes; ++i) {
            const float* const first = values.data() + (cell + i) * width;
            sums[i] = tops[i] = load(first);
            for (std::size_t at = lanes; at < width; at += lanes) {
                sums[i] += load(first + at);
                tops[i] = greater(tops[i], load(first + at));
            }
        }
        store(fold_four(sums, plus) * (1.0F / width), means + cell);
        store(fold_four(tops, greater), greatest + cell);
    }
    return cells;
}

/// 10^(db/10), for db of at most 0.
Floats linear(Floats db) noexcept {
    constexpr float deepest_octave = -100;  // Clear of denormals.
    const Floats octaves = greater(db * octaves_per_db, Floats{} + deepest_octave);
    const Signed whole = __builtin_convertvector(octaves - 0.5F, Signed);
    const Floats t = octaves - __builtin_convertvector(whole, Floats);
    // The series of 2^t, for t within a half of 0.
    const Floats rest =
        1 + t * (0.69314718F + t * (0.24022651F + t * (0.05550411F + t * 0.00961813F)));
    return rest * std::bit_cast<Floats>((whole + 127) << 23);
}

/// The width that each value stands for is doubled until it is enough.
void slide(std::span<float> values, std::size_t width, auto combine) noexcept {
    float* const v = values.data();
    for (std::size_t covered = 1; covered < width;) {
        const std::size_t step = std::min(covered, width - covered), count = values.size() - step;
        std::size_t at = 0;
        for (; at + lanes <= count; at += lanes)
            store(combine(load(v + at), load(v + at + step)), v + at);
        for (; at < count; ++at) v[at] = combine(v[at], v[at + step]);
        covered += step;
    }
}

}  // namespace

void summarise_cells(std::span<const float> values, std::size_t width, float* means,
                     float* greatest) noexcept {
    std::size_t cell = width == 4    ? summarise_in_fours<4>(values, means, greatest)
                       : width == 16 ? summarise_in_fours<16>(values, means, greatest)
                       : width == 64 ? summarise_in_fours<64>(values, means, greatest)
                                     : 0;
    for (; cell * width < values.size(); ++cell) {
        const auto part =
            values.subspan(cell * width, std::min(width, values.size() - cell * width));
        float sum = 0;
        for (const float value : part) sum += value;
        means[cell] = sum / static_cast<float>(part.size());
        greatest[cell] = greatest_of(part);
    }
}

Power power_of(std::span<const float> db, float peak_db) noexcept {
    constexpr std::size_t longest_float_sum = 1024;
    double sum = 0, moment = 0;
    for (std::size_t first = 0; first < db.size(); first += longest_float_sum) {
        const auto part = db.subspan(first, std::min(longest_float_sum, db.size() - first));
        Floats sums{}, moments{}, index{0, 1, 2, 3};
        const auto add = [&](Floats values) {
            const Floats powers = linear(values - peak_db);
            sums += powers;
            moments += powers * index;
            index += static_cast<float>(lanes);
        };
        std::size_t at = 0;
        for (; at + lanes <= part.size(); at += lanes) add(load(&part[at]));
        const auto or_nothing = [&](std::size_t i) { return i < part.size() ? part[i] : -1e9F; };
        add(Floats{or_nothing(at), or_nothing(at + 1), or_nothing(at + 2), -1e9F});
        sum += fold(sums, plus);
        moment += fold(moments, plus) + static_cast<double>(first) * fold(sums, plus);
    }
    return {sum * std::exp2(double{peak_db} * octaves_per_db), moment / sum};
}

void to_shares(std::span<const float> db, float peak_db, float* shares) noexcept {
    std::size_t at = 0;
    for (; at + lanes <= db.size(); at += lanes)
        store(linear(load(&db[at]) - peak_db), shares + at);
    for (; at < db.size(); ++at) shares[at] = linear(Floats{} + (db[at] - peak_db))[0];
}

void sum_pairs(std::span<const float> values, float* sums) noexcept {
    std::size_t at = 0;
    for (; at + 2 * lanes <= values.size(); at += 2 * lanes) {
        const Floats a = load(&values[at]), b = load(&values[at + lanes]);
        store(__builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7),
              sums + at / 2);
    }
    for (; at < values.size(); at += 2) sums[at / 2] = values[at] + values[at + 1];
}

float greatest_excess(std::span<const float> values, const float* others) noexcept {
    Floats tops = Floats{} + lowest;
    std::size_t at = 0;
    for (; at + lanes <= values.size(); at += lanes)
        tops = greater(tops, load(&values[at]) - load(others + at));
    float top = fold(tops, greater);
    for (; at < values.size(); ++at) top = greater(top, values[at] - others[at]);
    return top;
}

void slide_least(std::span<float> values, std::size_t width) noexcept {
    slide(values, width, lesser);
}

void slide_greatest(std::span<float> values, std::size_t width) noexcept {
    slide(values, width, greater);
}

}  // namespace spectrad::loops
