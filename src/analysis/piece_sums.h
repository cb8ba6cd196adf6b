#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace spectrad {

/// Of some samples as they are stored. In the moment, each counts by its index.
struct PieceSums {
    /// The running sums of so many bytes fit in 16 bits.
    static constexpr std::uint32_t most_samples = 128;

    std::complex<double> sum, moment;

    /// The moment comes from sums of running sums, in which a sample counts once for each later
    /// step. That takes no multiplication in the loop.
    template <class Stored>
    static PieceSums of(const std::byte* from, std::uint32_t count) noexcept {
        constexpr std::uint32_t bytes = 2 * sizeof(Stored), lanes = 16 / bytes;
        PieceSums sums;
        if constexpr (std::is_integral_v<Stored>)
            sums = of_whole_numbers<Stored>(from, count / lanes);
        else
            sums = of_floats(from, count / lanes);
        for (auto n = count / lanes * lanes; n < count; ++n) {
            std::array<Stored, 2> pair;
            std::memcpy(pair.data(), from + std::size_t{n} * bytes, bytes);
            const std::complex<double> sample(pair[0], pair[1]);
            sums.sum += sample;
            sums.moment += sample * static_cast<double>(n);
        }
        return sums;
    }

private:
    using Words = std::uint32_t __attribute__((vector_size(16)));
    using Shorts = std::uint16_t __attribute__((vector_size(16)));
    using Floats = float __attribute__((vector_size(16)));

    static PieceSums of_floats(const std::byte* from, std::uint32_t steps) noexcept {
        Floats sums{}, running{};
#pragma GCC unroll 4
        for (auto left = steps; left > 0; --left, from += sizeof(Floats)) {
            Floats two;
            std::memcpy(&two, from, sizeof two);
            running += sums += two;
        }
        const Floats moments =
            sums * (Floats{0, 0, 1, 1} + 2.0F * static_cast<float>(steps)) - 2 * running;
        return {{sums[0] + sums[2], sums[1] + sums[3]},
                {moments[0] + moments[2], moments[1] + moments[3]}};
    }

    /// A lane holds I and Q together. Q is also summed alone, and taking that off leaves I.
    template <class Stored>
    static PieceSums of_whole_numbers(const std::byte* from, std::uint32_t steps) noexcept {
        constexpr bool bytes = sizeof(Stored) == 1;
        using Pairs = std::conditional_t<bytes, Shorts, Words>;
        using Pair = std::conditional_t<bytes, std::uint16_t, std::uint32_t>;
        constexpr std::uint32_t bits = 8 * sizeof(Stored), lanes = bytes ? 8 : 4;
        constexpr std::uint32_t bias = std::is_signed_v<Stored> ? 1U << (bits - 1) : 0;
        Pairs both{}, q{}, running_both{}, running_q{};
        const auto step = [&] {
            Pairs some;
            std::memcpy(&some, from, sizeof some);
            from += sizeof some;
            // Else GCC works out each address anew, where the load could step it.
            asm("" : "+r"(from));
            some ^= static_cast<Pair>(bias << bits | bias);
            running_both += both += some;
            running_q += q += some >> bits;
        };
        if (steps == most_samples / lanes) {
#pragma GCC unroll 16
            for (std::uint32_t n = 0; n < most_samples / lanes; ++n) step();
        } else {
#pragma GCC unroll 1
            for (std::uint32_t n = 0; n < steps; ++n) step();
        }

        const auto wide = [](Pairs values) {
            const auto words = std::bit_cast<Words>(values);
            return bytes ? (words & 0xffff) + (words >> 16) : words;
        };
        const auto pairwise = [](Words a, Words b) {
            return __builtin_shufflevector(a, b, 0, 2, 4, 6) +
                   __builtin_shufflevector(a, b, 1, 3, 5, 7);
        };
        const auto index = std::bit_cast<Pairs>(
            bytes ? std::bit_cast<Words>(Shorts{0, 1, 2, 3, 4, 5, 6, 7}) : Words{0, 1, 2, 3});
        const std::uint32_t count = steps * lanes;
        const auto moments = [&](Pairs sums, Pairs running) {
            return wide(sums * index) + wide(sums) * count - wide(running) * lanes;
        };
        const Pairs i = both - (q << bits), running_i = running_both - (running_q << bits);
        Words all = pairwise(pairwise(wide(i), wide(q)),
                             pairwise(moments(i, running_i), moments(q, running_q)));
        const std::uint32_t indices = count * (count - 1) / 2;
        all -= bias * Words{count, count, indices, indices};
        const auto at = [&](int lane) -> double { return static_cast<std::int32_t>(all[lane]); };
        return {{at(0), at(1)}, {at(2), at(3)}};
    }
};

}  // namespace spectrad
