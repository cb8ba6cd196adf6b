#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "analysis/rig.h"
#include "sources/stored_sample.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

constexpr double rate_hz = 1e6, tone_db = -10;

/// Hears its tones over weak noise and a strong DC offset, as fast as it is read.
struct Radio final : Source {
    Pace pace() const noexcept override { return Pace::unpaced; }
    std::string name() const override { return "the radio"; }
    const StreamInfo& info() const noexcept override { return stream; }
    std::string problem() const override { return "it is gone"; }
    bool tunable() const noexcept override { return true; }

    Tuned retune(const Retune& change) override {
        stream.center_hz = std::round(change.center_hz.value() / grid_hz) * grid_hz;
        ++retunes;
        changed = true;
        unsettled = settling;
        return {stream.center_hz};
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds) override {
        if (std::exchange(changed, false)) return {ReadStatus::changed};
        if (unsettled > 0) return {ReadStatus::settling, std::exchange(unsettled, 0)};
        if (const auto result = mishap ? mishap(*this) : std::nullopt) return *result;
        const auto count = std::min<std::size_t>(into.size() / bytes_per_sample(stream.format),
                                                 1 + random() % 999);
        with_stored_type(stream.format, [&]<class Stored>(Stored) {
            const auto stored = [&](double value) {
                value = value * full_scale(stream.format) + zero_level(stream.format);
                return static_cast<Stored>(std::is_integral_v<Stored> ? std::round(value) : value);
            };
            for (std::size_t n = 0; n < count; ++n) {
                const auto sample = next();
                store_sample<Stored>(into.data(), n,
                                     {stored(sample.real()), stored(sample.imag())});
            }
        });
        return {ReadStatus::ok, count};
    }

    std::complex<double> next() {
        auto sum = dc + std::complex{noise(random), noise(random)};
        for (const double hz : tones_hz)
            if (const double cycles = (hz - stream.center_hz) / rate_hz; std::abs(cycles) < 0.5)
                sum += std::polar(std::pow(10, tone_db / 20),
                                  2 * std::numbers::pi * cycles * double(given));
        ++given;
        return swapped ? std::complex{sum.imag(), sum.real()} : sum;
    }

    StreamInfo stream{.format = SampleFormat::cf32, .sample_rate_hz = rate_hz};
    std::vector<double> tones_hz;
    std::complex<double> dc{0.1, -0.05};
    double grid_hz = 1;
    bool swapped = false;
    std::uint64_t settling = 0;
    std::function<std::optional<ReadResult>(Radio&)> mishap;

    std::uint64_t given = 0, unsettled = 0;
    int retunes = 0;
    bool changed = false;
    std::minstd_rand random{1};
    std::normal_distribution<double> noise{0, 0.004};
};

/// Four hops in the first range, and one in the second.
PipelineSettings two_ranges() {
    return {.name = "test",
            .fft = {.size = 250},
            .spectrum = {.average = 40},
            .sweep = SweepSettings{{{100e6, 102e6}, {5800e6, 5800.3e6}}}};
}

/// Runs until that many sweeps are out, and checks what holds for every run.
void run_sweeps(const PipelineSettings& settings, const Radio& radio, std::uint64_t sweeps,
                Record& record, const EngineMaker& engine = cpu_engine()) {
    const auto analysis = make_analysis(settings, std::make_unique<Radio>(radio), engine, record);
    record.on_spectra = [&](const Spectra& spectra) {
        record.keep(spectra);
        if (spectra.sweep.value() + 1 == sweeps) analysis->stop();
    };
    if (sweeps == 0) analysis->stop_after_sweep();
    REQUIRE(analysis->run() == Analysis::Ending::finished);

    const auto& last = record.statuses.back();
    CHECK(last.samples_used + last.samples_lost + last.samples_discarded == last.position);
    const auto traces = settings.spectrum.traces.size(), ranges = settings.sweep->ranges.size();
    REQUIRE(record.spectra.size() % (traces * ranges) == 0);
    for (std::size_t index = 0; index < record.spectra.size(); ++index) {
        const auto& spectrum = record.spectra[index];
        CHECK(spectrum.sequence == index / traces);
        CHECK(spectrum.range == index / traces % ranges);
        CHECK(spectrum.sweep == index / traces / ranges);
        CHECK(spectrum.time_ns == record.spectra[index - index % (traces * ranges)].time_ns);
    }
    CHECK(record.events.empty());
}

double hz_of(const Record::Kept& spectrum, std::size_t bin) {
    return spectrum.axis.start_hz + static_cast<double>(bin) * spectrum.axis.step_hz;
}

/// The frequencies of the peaks that stand well over the noise.
std::vector<double> peaks_in(const Record::Kept& spectrum) {
    std::vector<double> peaks;
    const auto& db = spectrum.db;
    for (std::size_t bin = 0; bin < db.size(); ++bin)
        if (db[bin] > -50 && (bin == 0 || db[bin] > db[bin - 1]) &&
            (bin + 1 == db.size() || db[bin] >= db[bin + 1]))
            peaks.push_back(hz_of(spectrum, bin));
    return peaks;
}

SweepPlan plan_of(const PipelineSettings& settings) {
    return make_plan(settings, Radio{}.stream, Pace::unpaced).sweep.value();
}

}  // namespace

TEST_CASE("a tone is in its own bin, whatever the radio makes of a tuning", "[sweep]") {
    auto settings = two_ranges();
    Radio radio;
    settings.fft.size = GENERATE(250U, 255U);
    settings.sweep->crop = GENERATE(0.0, 0.25);
    settings.conditioning.swap_iq = radio.swapped = GENERATE(false, true);
    auto& converter = settings.conditioning;
    converter.inverted = GENERATE(false, true);
    converter.frequency_offset_hz = converter.inverted ? 7e9 : radio.swapped ? -125e6 : 0;
    radio.grid_hz = GENERATE(1, 17'000);
    radio.stream.format = radio.grid_hz == 1 ? SampleFormat::cu8 : SampleFormat::cs16;
    CAPTURE(settings.fft.size, settings.sweep->crop, radio.swapped, converter.inverted,
            radio.grid_hz);

    // One is the first bin of the second hop, and another the last bin of its range.
    const auto plan = plan_of(settings);
    const double step_hz = plan.axes[0].step_hz;
    const std::array<std::vector<double>, 2> tones_hz{
        {{100e6 + 30 * step_hz, 100e6 + plan.hops[1].parts[0].first * step_hz},
         {5800e6, 5800e6 + (plan.axes[1].bins - 1) * step_hz}}};
    for (const auto& range : tones_hz)
        for (const double hz : range) radio.tones_hz.push_back(converter.radio_hz(hz));
    Record record;
    run_sweeps(settings, radio, 0, record);

    REQUIRE(record.spectra.size() == 2);
    for (const auto& spectrum : record.spectra) {
        const auto& wanted = tones_hz.at(spectrum.range);
        CHECK(peaks_in(spectrum) == wanted);
        for (const double hz : wanted)
            CHECK(spectrum.db.at(std::lround((hz - spectrum.axis.start_hz) / step_hz)) ==
                  Approx(tone_db).margin(0.05));
    }
}

TEST_CASE("the DC spike goes, and a tone in its place stays", "[sweep]") {
    PipelineSettings settings{.fft = {.size = GENERATE(16U, 1000U)},
                              .spectrum = {.average = 200, .traces = {Trace::mean, Trace::max}},
                              .sweep = SweepSettings{{{100e6, 100.5e6}}}};
    settings.fft.window.kind =
        GENERATE(WindowKind::rectangular, WindowKind::hann, WindowKind::flat_top);
    const auto plan = plan_of(settings);
    Radio radio;
    Record record;
    SECTION("alone") {
        run_sweeps(settings, radio, 0, record);
        for (const auto& spectrum : record.spectra) {
            const auto [least, most] = std::ranges::minmax(spectrum.db);
            CHECK(most - least < (spectrum.trace == Trace::mean ? 2.5 : 7));
        }
    }
    SECTION("with a tone just where the radio is tuned") {
        radio.tones_hz = {plan.hops[0].center_hz};
        run_sweeps(settings, radio, 0, record);
        CHECK(std::ranges::max(record.spectra[0].db) == Approx(tone_db).margin(0.2));
    }
    SECTION("unless it is to be left") {
        settings.sweep->remove_dc = false;
        run_sweeps(settings, radio, 0, record);
        CHECK(std::ranges::max(record.spectra[0].db) == Approx(-19.03).margin(0.1));
    }
}

TEST_CASE("a tone reads right anywhere in a sweep, at each tuning and seam too", "[sweep]") {
    PipelineSettings settings{.fft = {.size = 128, .window = {WindowKind::flat_top}},
                              .spectrum = {.average = GENERATE(1U, 6U)},
                              .sweep = SweepSettings{{{100e6, 103e6}}}};
    auto& converter = settings.conditioning;
    converter.inverted = GENERATE(false, true);
    converter.frequency_offset_hz = converter.inverted ? 1e9 : 0;
    const auto plan = plan_of(settings);
    const double step_hz = plan.axes[0].step_hz;
    std::vector<double> frequencies;
    for (const auto& hop : plan.hops) {
        for (const double bins : {0.0, 0.3, -1.0})
            frequencies.push_back(converter.antenna_hz(hop.center_hz) + bins * step_hz);
        for (const auto& part : hop.parts)
            for (const double bins : {0.0, -0.5})
                frequencies.push_back(100e6 + std::max(part.first + bins, 0.0) * step_hz);
    }
    for (std::minstd_rand random{1}; frequencies.size() < 200;)
        frequencies.push_back(100e6 + double(random() % 3'000'000));

    // The floor is at -60 dB in a bin, and the offset 30 dB over it and new at each tuning.
    Radio radio;
    radio.mishap = [](Radio& self) {
        self.dc = std::polar(0.0316, self.stream.center_hz / 1e5);
        return std::nullopt;
    };
    for (const double hz : frequencies) {
        radio.tones_hz = {converter.radio_hz(hz)};
        Record record;
        run_sweeps(settings, radio, 0, record);
        const auto& db = record.spectra.at(0).db;
        const double place = (hz - 100e6) / step_hz;
        float elsewhere_db = -200;
        for (std::size_t bin = 0; bin < db.size(); ++bin)
            if (std::abs(double(bin) - place) > 10) elsewhere_db = std::max(elsewhere_db, db[bin]);
        CAPTURE(hz, converter.inverted, settings.spectrum.average);
        REQUIRE(db.at(std::lround(place)) == Approx(tone_db).margin(0.5));
        REQUIRE(std::ranges::max(db) < tone_db + 0.5);
        REQUIRE(elsewhere_db < -45);
    }
}

TEST_CASE("no mishap in any hop yields a partial or a false sweep", "[sweep]") {
    enum Mishap { gap, outage, not_a_number, lost_batch };
    const auto kind = GENERATE(gap, outage, not_a_number, lost_batch);
    const int hop = GENERATE(0, 1, 4);
    CAPTURE(kind, hop);
    auto settings = two_ranges();
    settings.spectrum.average = 600;  // Two slots.
    Radio radio;
    radio.settling = 777;
    radio.tones_hz = {100.2e6, 101.8e6, 5800.1e6};
    constexpr std::uint64_t in_hop = 599 * 125 + 250;
    radio.mishap = [&, happened = false](Radio& self) mutable -> std::optional<ReadResult> {
        self.dc = {0.1, 0};
        if (self.given < hop * in_hop + in_hop / 2 || std::exchange(happened, true)) return {};
        if (kind == not_a_number) self.dc = NAN;
        if (kind == gap) return ReadResult{ReadStatus::gap, 5000};
        return kind == outage ? std::optional{ReadResult{ReadStatus::disconnected}} : std::nullopt;
    };
    int batches = 0;
    const auto engine = meddled_engine([&] { return kind != lost_batch || batches++ != 2 * hop; });
    Record record;
    run_sweeps(settings, radio, 1, record, kind == lost_batch ? engine : cpu_engine());

    const auto& first = record.spectra.at(0);
    CHECK(first.frames == 600);
    CHECK(peaks_in(first) == std::vector{100.2e6, 101.8e6});
    CHECK(peaks_in(record.spectra.at(1)) == std::vector{5800.1e6});
    // Only a gap leaves the first sweep standing.
    CHECK((first.first_sample == 777) == (kind == gap));
    CHECK((first.lost_samples > 0) == (kind == gap || kind == lost_batch));
    CHECK(record.statuses.back().spectra_withheld == (kind == not_a_number ? 1 : 0));
}

TEST_CASE("a stream that ends in mid-sweep publishes none of it", "[sweep]") {
    constexpr std::uint64_t in_sweep = std::uint64_t{5} * (39 * 125 + 250);
    const auto length = GENERATE(2 * in_sweep - 1000, 2 * in_sweep);
    Radio radio;
    radio.mishap = [&](Radio& self) {
        return self.given >= length ? std::optional{ReadResult{ReadStatus::end_of_stream}}
                                    : std::nullopt;
    };
    Record record;
    run_sweeps(two_ranges(), radio, 99, record);
    CHECK(record.spectra.size() == length / in_sweep * 2);
}

TEST_CASE("sweeps start an interval apart, and fill it with dwell", "[sweep]") {
    auto settings = two_ranges();
    settings.sweep->interval_s = 0.1;
    Radio radio;
    radio.settling = GENERATE(0, 10'000, 40'000);
    radio.stream.settle_s = 0.8 * double(radio.settling) / rate_hz;
    Record record;
    run_sweeps(settings, radio, 5, record);

    const auto &fourth = record.spectra.at(6), &fifth = record.spectra.at(8);
    const auto period = fifth.first_sample - fourth.first_sample;
    const auto dwell = (fifth.frames - 1) * 125 + 250;
    CHECK(fifth.duration_s * rate_hz == Approx(double(5 * dwell + 4 * radio.settling)));
    if (radio.settling < 20'000) {
        CHECK(period == 100'000);
        CHECK(double(dwell) == Approx(20'000 - radio.settling).margin(125));
    } else {
        CHECK(period == 5 * (radio.settling + dwell));
        CHECK(double(dwell) == Approx(4000).margin(125));
    }
}

TEST_CASE("a sweep of one hop tunes once", "[sweep]") {
    auto settings = two_ranges();
    settings.sweep->ranges = {{100e6, 100.3e6}};
    Radio radio;
    radio.settling = 777;
    Record record;
    run_sweeps(settings, radio, 3, record);
    CHECK(record.spectra.at(2).first_sample == 777 + 2 * (39 * 125 + 250));
}

TEST_CASE("a table is interpolated, and its gains are kept apart", "[calibration]") {
    auto settings = two_ranges();
    settings.sweep->ranges.pop_back();
    settings.calibration = {.offset_db = 1,
                            .table = {{100e6, 20, -50}, {101e6, 30, -99}, {101.5e6, 20, -44}},
                            .gain_db = 20};
    Radio radio;
    radio.tones_hz = {100.5e6, 101.9e6};
    Record record;
    run_sweeps(settings, radio, 0, record);
    const auto& spectrum = record.spectra.at(0);
    CHECK(spectrum.axis.unit == "dBm");
    CHECK(spectrum.db.at(125) == Approx(tone_db + 1 - 48).margin(0.02));
    CHECK(spectrum.db.at(475) == Approx(tone_db + 1 - 44).margin(0.02));
}
