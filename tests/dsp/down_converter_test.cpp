#include "dsp/down_converter.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <stdexcept>

#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/signals.h"

namespace spectrad::dsp {
namespace {

using test::Bytes;
using Samples = std::vector<Complex>;

struct Rates {
    double input, output, span;
};

// Narrow and wide; whole, simple and awkward ratios; up, and not at all.
const std::vector<Rates> every_kind{
    {2.4e6, 2560, 2000},  {48e3, 6.4, 5},          {2.4e6, 18'750, 16'875}, {2.4e6, 48e3, 37.5e3},
    {2.4e6, 250e3, 2e5},  {2.048e6, 250e3, 2e5},   {2.4e6, 1e6, 8e5},       {1.024e6, 1e6, 9e5},
    {1e6, 250e3, 2e5},    {2'400'001.7, 3e5, 2e5}, {250e3, 1e6, 2e5},       {1e6 + 1, 999e3, 8e5},
    {2.4e6, 2.4e6, 2.2e6}};

DownConversion conversion_of(const Rates& rates, SampleFormat format = SampleFormat::cf32) {
    return {format, rates.input, rates.output, rates.span};
}

std::size_t enough_for(const DownConverter& converter, const Rates& rates, double outputs) {
    return static_cast<std::size_t>(2 * static_cast<double>(converter.reach()) +
                                    outputs * rates.input / rates.output);
}

Samples convert(DownConverter& converter, std::span<const std::byte> input, SampleFormat format) {
    Samples output(converter.most_output(input.size() / bytes_per_sample(format)));
    output.resize(converter.convert(input, output));
    return output;
}

std::complex<double> turned(double turns) {
    return std::polar(1.0, 2 * std::numbers::pi * std::remainder(turns, 1));
}

/// The worst distance of the output from a tone whose phase at output 0 is `turns`.
double worst_error(const Samples& output, std::uint64_t first, double amplitude,
                   double turns_per_output, double turns = 0) {
    REQUIRE(!output.empty());
    double worst = 0;
    for (const Complex sample : output) {
        const auto exact = turned(turns + static_cast<double>(first++) * turns_per_output);
        worst = std::max(worst, std::abs(std::complex<double>{sample} - amplitude * exact));
    }
    return worst;
}

/// The worst error for a full-scale tone `offset_hz` from the shift, where `amplitude` is right.
double tone_error(DownConverter& converter, const Rates& rates, double offset_hz,
                  double amplitude) {
    const double shift_hz = 0.1234567 * rates.input;
    const auto tone =
        test::tone(enough_for(converter, rates, 12), (shift_hz + offset_hz) / rates.input, 1);
    converter.start(0, shift_hz);
    const auto first = converter.next_output();
    const auto output =
        convert(converter, test::encode(tone, SampleFormat::cf32), SampleFormat::cf32);
    return worst_error(output, first, amplitude, offset_hz / rates.output);
}

TEST_CASE("a tone in the span keeps its level, and its phase shows no delay") {
    for (const auto& rates : every_kind) {
        DownConverter converter{conversion_of(rates)};
        for (const double share : {-0.5, -0.21, 0.0, 0.37, 0.5}) {
            CAPTURE(rates.input, rates.output, share);
            CHECK(tone_error(converter, rates, share * rates.span, 1) < 1e-3);  // 0.009 dB
        }
    }
}

void check_folding(const Rates& rates, const std::vector<double>& multiples,
                   const std::vector<double>& shares) {
    DownConverter converter{conversion_of(rates)};
    for (const double multiple : multiples)
        for (const double share : shares) {
            const double offset_hz = multiple * rates.output + share * rates.span;
            if (std::abs(offset_hz) > rates.input / 2) continue;
            CAPTURE(rates.input, rates.output, offset_hz);
            CHECK(20 * std::log10(tone_error(converter, rates, offset_hz, 0)) < -93);
        }
}

TEST_CASE("nothing folds into the span") {
    // The last lies beside the first zero of the mixer's spline.
    for (const auto& rates : every_kind) {
        const double block = std::min(std::floor(rates.input / rates.output / 32) * 4, 256.0);
        const double zero = rates.input / std::max(block, 1.0) / rates.output;
        if (rates.output < rates.input / 2) check_folding(rates, {1, -2, 3, zero}, {-0.5, 0.5});
    }
}

TEST_CASE("nothing folds into the span from any part of the band", "[.full]") {
    std::vector<double> multiples;
    for (double multiple = 1; multiple < 40; multiple += 0.125) multiples.push_back(multiple);
    for (const auto& rates : every_kind)
        if (rates.output > 1e4 && rates.output < rates.input / 2)
            check_folding(rates, multiples, {-0.5});
}

TEST_CASE("a fractional rate adds no images or jitter") {
    for (const auto& rates : every_kind) {
        if (rates.output < 1e5) continue;  // The spline's droop is undone only to 0.003 dB.
        CAPTURE(rates.input, rates.output);
        DownConverter converter{conversion_of(rates)};
        const auto tone = test::tone(4000, 0.49 * rates.span / rates.input, 1);
        const auto first = converter.next_output();
        const auto output =
            convert(converter, test::encode(tone, SampleFormat::cf32), SampleFormat::cf32);
        const double level = std::abs(output.at(0));
        CHECK(worst_error(output, first, level, 0.49 * rates.span / rates.output) < 3e-5);
    }
}

TEST_CASE("each format gives what its values give as floats to the plain kernels") {
    for (const auto& rates : {every_kind[2], every_kind[4]})
        for (const auto& [name, format] : sample_format_names) {
            CAPTURE(rates.output, name);
            DownConverter best{conversion_of(rates, format)};
            DownConverter plain{conversion_of(rates), plain_kernels()};
            std::mt19937 random{1};
            std::uniform_real_distribution<double> level{-1.1, 1.1};  // Reaches both ends.
            test::Signal noise(enough_for(best, rates, 20));
            for (auto& sample : noise) sample = {level(random), level(random)};
            auto stored = test::encode(noise, format);
            const auto floats = test::encode(test::decode(stored, format), SampleFormat::cf32);
            stored.insert(stored.begin(), std::byte{});

            best.start(3, -1e3);
            plain.start(3, -1e3);
            const auto ours = convert(best, std::span{stored}.subspan(1), format);
            const auto theirs = convert(plain, floats, SampleFormat::cf32);
            REQUIRE(ours.size() >= 20);
            CHECK(std::ranges::equal(ours, theirs,
                                     [](Complex a, Complex b) { return std::abs(a - b) < 1e-6; }));
        }
}

TEST_CASE("Q can be negated or ignored") {
    const Rates rates = GENERATE(every_kind[2], every_kind[4]);
    const auto tone = test::encode(test::tone(20000, 0.2, 0.5), SampleFormat::cf32);
    const auto error_at_mirror = [&](Quadrature quadrature, double amplitude) {
        auto conversion = conversion_of(rates);
        conversion.quadrature = quadrature;
        conversion.gain = 3;
        DownConverter converter{conversion};
        converter.start(0, -0.2 * rates.input);
        return worst_error(convert(converter, tone, SampleFormat::cf32), 0, amplitude, 0);
    };
    CHECK(error_at_mirror(Quadrature::kept, 0) < 1e-4);
    CHECK(error_at_mirror(Quadrature::negated, 1.5) < 1e-4);
    CHECK(error_at_mirror(Quadrature::ignored, 0.75) < 1e-4);
}

TEST_CASE("outputs depend neither on the reads nor on where a run began, and nothing allocates") {
    std::mt19937 random{2};
    for (const auto& rates : every_kind) {
        CAPTURE(rates.input, rates.output);
        DownConverter converter{conversion_of(rates, SampleFormat::cu8)};
        const std::size_t late = 1 + random() % 999;
        const std::size_t samples = late + 3000 + enough_for(converter, rates, 5);
        const Bytes input = test::encode(test::seeded_signal(samples, 3), SampleFormat::cu8);
        converter.start(0, 777);
        const auto first = converter.next_output();
        const auto whole = convert(converter, input, SampleFormat::cu8);

        Samples pieces(whole.size() + converter.most_output(1000));
        std::size_t count = 0;
        bool within_promise = true;
        const auto allocations = test::allocations();
        converter.start(late, 777);
        const auto later = converter.next_output();
        for (std::size_t at = late; at < samples;) {
            const std::size_t most = random() % 2 ? 4 : 1000;
            const auto length = std::min<std::size_t>(random() % most, samples - at);
            const auto written = converter.convert(std::span{input}.subspan(2 * at, 2 * length),
                                                   std::span{pieces}.subspan(count));
            within_promise &= written <= converter.most_output(length);
            count += written;
            at += length;
        }
        CHECK(test::allocations() == allocations);
        CHECK(within_promise);
        REQUIRE(later + count == first + whole.size());
        CHECK(converter.next_output() == later + count);
        CHECK(std::ranges::equal(std::span{pieces}.first(count), std::span{whole}.last(count)));

        const double stride = rates.input / rates.output;
        CHECK(static_cast<double>(later - 1) * stride <
              static_cast<double>(late + converter.reach()));
        CHECK(static_cast<double>(later + count) * stride >
              static_cast<double>(samples - 1 - converter.reach()));
    }
}

/// Under emulation, the arithmetic on 2^32 samples takes too long. It keeps no state, so it can be
/// left out until near the end, while every sample is still counted.
bool arithmetic_left_out = false;

void fold_unless_left_out(const std::byte* block, MixerTable table, Complex turn, Complex* sums) {
    if (!arithmetic_left_out)
        best_kernels().mixer(SampleFormat::cs16, false).fold(block, table, turn, sums);
}

Complex dot_unless_left_out(const Complex* samples, const float* taps, std::size_t count) {
    return arithmetic_left_out ? 0 : best_kernels().dot(samples, taps, count);
}

/// Feeds a 2 kHz zoom of 2.4 MS/s from `from` to past `to`, and gives the error at the end. The
/// tone's period is whole, so that the input and the right answer are both exact.
double error_after(std::uint64_t from, std::uint64_t to, bool emulated = false) {
    constexpr std::uint64_t period = 24'000, outputs_per_second = 2560;
    constexpr double tone_hz = 345'700, offset_hz = 377;
    const auto input = test::encode(test::tone(period, tone_hz / 2.4e6, 0.5), SampleFormat::cs16);
    const auto mixer = [](SampleFormat, bool) { return MixerKernels{{}, fold_unless_left_out}; };
    DownConverter converter{conversion_of(every_kind[0], SampleFormat::cs16),
                            Kernels{mixer, dot_unless_left_out}};
    converter.start(from / period * period, tone_hz - offset_hz);
    Samples output(converter.most_output(period));
    for (auto at = from / period; at < to / period + 3; ++at) {
        arithmetic_left_out = emulated && at + 2 < to / period;
        converter.convert(input, output);
    }
    const auto first = converter.next_output();
    CHECK(static_cast<double>(first) * 937.5 > static_cast<double>(to));
    return worst_error(convert(converter, input, SampleFormat::cs16), first % outputs_per_second,
                       0.5, offset_hz / outputs_per_second);
}

TEST_CASE("the phase is right across sample 2^32, and after days") {
    for (const std::uint64_t to : {1ULL << 32, 1ULL << 40})
        CHECK(error_after(to - 99'999, to) < 5e-4);
}

TEST_CASE("the phase is right after 2^32 samples in one run", "[.full]") {
#ifdef __x86_64__
    CHECK(error_after(0, 1ULL << 32) < 5e-4);
#else
    CHECK(error_after(0, 1ULL << 32, true) < 5e-4);
#endif
}

TEST_CASE("a span that the rates cannot hold is refused") {
    for (const Rates& rates : {Rates{1e6, 1e5, 95e3}, {1e5, 1e6, 95e3}, {1e6, 1e5, 0}, {0, 1, 0.5}})
        CHECK_THROWS_AS(DownConverter{conversion_of(rates)}, std::invalid_argument);
}

}  // namespace
}  // namespace spectrad::dsp
