#include <cmath>
#include <random>

#include "analysis/rig.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

const StreamInfo floats{.format = SampleFormat::cf32, .sample_rate_hz = 1e6};

Signal noise(std::size_t samples, double deviation, std::complex<double> offset = 0) {
    std::mt19937 random{1};
    std::normal_distribution<double> normal{0, deviation};
    Signal signal(samples);
    for (auto& sample : signal) sample = offset + std::complex{normal(random), normal(random)};
    return signal;
}

Signal scaled(Signal signal, double factor) {
    for (auto& sample : signal) sample *= factor;
    return signal;
}

void play(const Signal& signal, const StreamInfo& stream, const PipelineSettings& settings,
          Record& record) {
    const auto bytes = encode(signal, stream.format);
    run_pipeline(settings, {Pace::unpaced, stream, in_random_reads(bytes, stream.format, 5000, 1)},
                 cpu_engine(), record);
}

double clipped_share(const Signal& signal, const StreamInfo& stream = floats) {
    Record record;
    play(signal, stream, {}, record);
    return record.statuses.back().clipped_fraction;
}

}  // namespace

TEST_CASE("a clipped capture is known as floats too, in any unit", "[clipping]") {
    const auto format = GENERATE(SampleFormat::cu8, SampleFormat::cs8);
    const auto captured = decode(encode(noise(200'000, 0.6), format), format);
    const double share = clipped_share(captured, {.format = format, .sample_rate_hz = 1e6});
    CHECK(share == Approx(0.19).margin(0.03));
    for (const double unit : {1.0, 128 / 127.5, 128.0, 32768.0})
        CHECK(clipped_share(scaled(captured, unit)) == Approx(share).margin(0.02));
}

TEST_CASE("floats that pass full scale are not clipped for that", "[clipping]") {
    for (const double level : {0.3, 3.0, 1000.0}) {
        CAPTURE(level);
        CHECK(clipped_share(noise(100'000, level)) == 0);
        for (const double cycles : {0.25, 0.1, 1.0 / 64, 0.01234})
            CHECK(clipped_share(tone(100'000, cycles, level)) == 0);
    }
}

TEST_CASE("a clipped tone is seen at any period", "[clipping]") {
    const auto period = GENERATE(8, 32, 64, 256);
    CAPTURE(period);
    auto signal = tone(300'000, 1.0 / period, 1.2);
    for (auto& sample : signal) sample *= std::polar(1.0, 0.78);  // Each period starts unclipped.
    const auto format = SampleFormat::cs16;
    signal = decode(encode(signal, format), format);
    const auto exact = std::ranges::count_if(signal, [](std::complex<double> sample) {
        return std::max(std::abs(sample.real()), std::abs(sample.imag())) >= 0.99;
    });
    const auto wanted = Approx(double(exact) / double(signal.size())).margin(0.04);
    CHECK(exact > 100'000);
    CHECK(clipped_share(signal, {.format = format, .sample_rate_hz = 1e6}) == wanted);
    CHECK(clipped_share(signal) == wanted);
}

TEST_CASE("a radio clips at its own level", "[clipping]") {
    StreamInfo stream{.format = SampleFormat::cs16, .sample_rate_hz = 1e6};
    const auto signal = tone(50'000, 0.25, 0.499);
    CHECK(clipped_share(signal, stream) == 0);
    stream.clip_level = 0.5;
    CHECK(clipped_share(signal, stream) == 1);
}

TEST_CASE("a wild sample spoils only its own frames under DC removal, in any unit", "[dc]") {
    const double unit = GENERATE(1e-4, 1.0, 2048.0);
    const double wild = GENERATE(30.0, 1e5, 1e30);
    const std::size_t at = GENERATE(0, 500, 20'000);
    CAPTURE(unit, wild, at);
    const PipelineSettings settings{.conditioning = {.remove_dc = true},
                                    .fft = {.size = 256, .overlap = 0},
                                    .spectrum = {.average = 1}};
    auto signal = scaled(noise(30'000, 0.001, {0.3, -0.2}), unit);
    Record clean, spoilt;
    play(signal, floats, settings, clean);
    signal[at] = std::min(wild * unit, 1e38);
    play(signal, floats, settings, spoilt);

    // The noise in a bin is at -79 dB, and the offset at -9 dB.
    const auto amplitude = [&](const Record::Kept& spectrum) {
        return std::pow(10, spectrum.db[128] / 20) / unit;
    };
    double worst = 0;
    REQUIRE(spoilt.spectra.size() + 1 >= clean.spectra.size());
    for (const auto& spectrum : spoilt.spectra)
        if (const auto frame = spectrum.first_sample / 256; frame != at / 256) {
            const double wanted = amplitude(clean.spectra.at(frame));
            worst = std::max({worst, std::abs(amplitude(spectrum) - wanted), wanted / 100});
        }
    CHECK(worst < 2e-5);
}

TEST_CASE("DC removal follows an offset that moves, in any unit", "[dc]") {
    const double unit = GENERATE(1.0, 2048.0);
    auto signal = noise(150'000, 0.001, 0.3);
    std::fill_n(signal.begin(), 2000, GENERATE(0.0, -0.5, 1e10));
    Record record;
    play(scaled(signal, unit), floats,
         {.conditioning = {.remove_dc = true}, .fft = {.size = 256}, .spectrum = {.average = 64}},
         record);
    CHECK(record.spectra.back().db[128] - 20 * std::log10(unit) < -75);
}

TEST_CASE("behind an inverting converter a tone is at the antenna's frequency", "[converter]") {
    auto stream = floats;
    stream.real = GENERATE(false, true);
    stream.center_hz = stream.real ? 0 : 1150e6;
    const bool swapped = !stream.real && GENERATE(false, true);
    auto signal = tone(4000, 0.2, 1);
    for (auto& sample : signal)
        if (stream.real || swapped) sample = {sample.imag(), stream.real ? 0 : sample.real()};
    Record record;
    play(signal, stream,
         {.conditioning = {.swap_iq = swapped, .frequency_offset_hz = 5150e6, .inverted = true},
          .fft = {.size = GENERATE(100U, 105U)}},
         record);
    const auto& spectrum = record.spectra.at(0);
    const auto peak = std::ranges::max_element(spectrum.db);
    CHECK(spectrum.axis.center_hz == 5150e6 - stream.center_hz);
    CHECK(spectrum.axis.start_hz + double(peak - spectrum.db.begin()) * spectrum.axis.step_hz ==
          Approx(spectrum.axis.center_hz - 200e3).epsilon(1e-12));
    CHECK(*peak == Approx(stream.real ? -3.0103 : 0).margin(0.001));
}
