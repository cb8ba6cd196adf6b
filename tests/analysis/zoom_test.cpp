#include "analysis/zoom.h"

#include <cmath>
#include <cstring>
#include <numbers>
#include <random>

#include "support/catch.h"
#include "support/signals.h"

namespace spectrad {
namespace {

using Kind = Arrival::Kind;

constexpr double zoom_hz = 1000, amplitude_period_s = 0.07;

/// The carrier's amplitude tells the time.
double amplitude_at(double time_s) {
    return 1 + std::sin(2 * std::numbers::pi * time_s / amplitude_period_s) / 2;
}

/// A feed to which everything happens that can.
class Troubled final : public Feed {
public:
    explicit Troubled(std::uint32_t seed) : random_{seed} {}

    const StreamInfo& info() const noexcept override { return info_; }
    void start_afresh() override {}
    void stop() noexcept override {}
    void close() noexcept override {}

    Arrival read(std::span<std::byte> into, std::chrono::milliseconds) override {
        Arrival arrival{.kind = Kind::samples, .samples = 1 + random_() % 700};
        const auto event = std::exchange(opened_, true) ? random_() % 100 : 0;
        if (event == 0) arrival = {Kind::opened};
        if (event == 1) arrival = {.kind = Kind::gap, .lost = 1 + random_() % 999};
        if (event == 2) arrival = {Kind::gap};
        if (event == 3) arrival.kind = Kind::settling;
        if (event == 4) arrival = {Kind::nothing};
        if (event == 5 || event == 6) arrival = {Kind::changed};
        if (event == 5) info_.center_hz = std::array{0.0, 3000.0, 1e6}[random_() % 3];
        if (event == 6) {
            info_.sample_rate_hz = std::array{48e3, 250e3, 100'003.0}[random_() % 3];
            line_ = {position_, line_.time_ns_at(position_), info_.sample_rate_hz};
        }
        // The length of that gap is told late; the place of this loss is not known.
        if (arrival.kind == Kind::samples && std::exchange(unmeasured_, false)) arrival.lost = 77;
        if (event == 2) unmeasured_ = true;
        if (event == 7 && arrival.lost == 0) line_.position += arrival.lost = 55;

        position_ += static_cast<std::int64_t>(arrival.lost);
        for (std::size_t n = 0; n < arrival.samples; ++n) {
            const double time_s = static_cast<double>(line_.time_ns_at(position_++)) / 1e9;
            const double turns = (zoom_hz - info_.center_hz) * time_s;
            const dsp::Complex sample{
                std::polar(amplitude_at(time_s), 2 * std::numbers::pi * turns)};
            std::memcpy(&into[n * sizeof sample], &sample, sizeof sample);
        }
        arrival.timing.line = line_;
        return arrival;
    }

private:
    std::mt19937 random_;
    StreamInfo info_{.format = SampleFormat::cf32, .sample_rate_hz = 250e3};
    TimeLine line_{0, 0, 250e3};
    std::int64_t position_ = 0;
    bool opened_ = false, unmeasured_ = false;
};

TEST_CASE("whatever befalls the whole, each sample of a zoom has its true time") {
    const auto span_hz = GENERATE(1000.0, 40'000.0);
    const auto seed = GENERATE(1U, 2U);
    CAPTURE(span_hz, seed);
    const PipelineSettings settings{.name = "zoom", .zoom = ZoomSettings{zoom_hz, span_hz}};
    Zoom zoom{settings, std::make_unique<Troubled>(seed)};
    std::vector<dsp::Complex> samples(100);
    std::uint64_t position = 0, checked = 0, lost = 0;
    double worst = 0;
    for (int read = 0; read < 2000; ++read) {
        if (read % 500 == 499) zoom.move_to(zoom_hz + read / 10.0);
        const auto arrival = zoom.read(std::as_writable_bytes(std::span{samples}), {});
        lost += arrival.lost;
        position += arrival.lost;
        for (std::size_t n = 0; arrival.kind == Kind::samples && n < arrival.samples; ++n) {
            const auto time_ns = static_cast<double>(arrival.timing.line.time_ns_at(position + n));
            worst = std::max(worst, std::abs(std::abs(samples[n]) - amplitude_at(time_ns / 1e9)));
            ++checked;
        }
        position += arrival.samples;
    }
    CHECK(worst < 5e-4);  // At the steepest, that is 11 microseconds.
    CHECK(checked > 1000);
    CHECK(lost > 0);
}

TEST_CASE("a notch takes its tone out from the start, and gets over a wild sample") {
    const auto wild = GENERATE(1e20F, NAN);
    const auto unwanted = test::tone(6000, 0.1, 1), wanted = test::tone(6000, -0.2, 1);
    std::vector<dsp::Complex> samples;
    for (std::size_t n = 0; n < wanted.size(); ++n) samples.emplace_back(unwanted[n] + wanted[n]);
    samples[3000] = wild;
    dsp::Notch{0.1, 30'000}.apply(samples);
    for (const std::size_t n : {1000, 2999, 4200, 5999}) {
        CAPTURE(n);
        CHECK(std::abs(std::complex<double>{samples[n]} - wanted[n]) < 3e-3);
    }
}

}  // namespace
}  // namespace spectrad
