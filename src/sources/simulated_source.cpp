#include "sources/simulated_source.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "sources/paced_source.h"
#include "sources/source_settings.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

using Complex = std::complex<float>;

constexpr double default_rate_hz = 2.4e6;
/// Where the band is for a sweep, which has no centre to put it at. The demo has it there too.
constexpr double sweep_home_hz = 100e6;

float amplitude_of(double dbfs) { return static_cast<float>(std::pow(10.0, dbfs / 20)); }

/// Cycles per sample as the step of a 32-bit phase.
std::uint32_t phase_step(double cycles) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(cycles * 4294967296.0));
}

/// The signals, placed by their share of the sample rate so that the band looks alike at any rate.
class Band {
public:
    Band(std::uint32_t seed, double rate_hz) : random_{seed}, seed_{seed}, rate_hz_{rate_hz} {
        for (std::size_t k = 0; k < table_size; ++k)
            circle_.emplace_back(std::polar(1.0, 2 * std::numbers::pi * double(k) / table_size));
        emitters_[strong_carrier] = {phase_step(0.125), amplitude_of(-20)};
        emitters_[weak_carrier] = {phase_step(0.171875), amplitude_of(-50)};
        emitters_[edge_carrier] = {phase_step(-0.4375), amplitude_of(-35)};
        emitters_[broadcast].amplitude = amplitude_of(-18);
        emitters_[drifter].amplitude = amplitude_of(-40);
    }

    /// Listens that many sample rates above the band's home. Each emitter is heard in just one of
    /// the band's copies, and its phase step wraps round to that copy's by itself.
    void tune(double distance) {
        constexpr std::array<double, roles> places{0.125, 0.171875, -0.4375, -0.2, 0.02, 0.35};
        tuning_step_ = static_cast<std::uint32_t>(
            std::llround((distance - std::floor(distance)) * 4294967296.0));
        for (std::size_t role = 0; role < roles; ++role)
            emitters_[role].reception = reception(std::llround(distance - places[role]), role);
    }

    Complex next() {
        if (position_++ % samples_per_change == 0) change();
        modulate();
        Complex sum{noise(), noise()};
        for (auto& emitter : emitters_) {
            emitter.phase += emitter.step - tuning_step_;
            sum +=
                emitter.amplitude * emitter.reception * circle_[emitter.phase / phases_per_entry];
        }
        return sum;
    }

private:
    enum Role { strong_carrier, weak_carrier, edge_carrier, broadcast, drifter, burst, roles };
    struct Emitter {
        std::uint32_t step = 0;
        float amplitude = 0;
        std::uint32_t phase = 0;
        float reception = 1;
    };
    /// Puts the table's spurs 72 dB under a carrier, which is under the noise.
    static constexpr std::size_t table_size = 4096;
    static constexpr std::uint32_t phases_per_entry = (1ULL << 32) / table_size;
    static constexpr std::uint64_t samples_per_change = 64;

    float reception(std::int64_t copy, std::size_t role) const {
        if (copy == 0) return 1;
        std::seed_seq seeds{seed_, static_cast<std::uint32_t>(copy),
                            static_cast<std::uint32_t>(role)};
        std::array<std::uint32_t, 2> draws{};
        seeds.generate(draws.begin(), draws.end());
        const bool present = role == strong_carrier || draws[0] % 5 < 2;
        return present ? amplitude_of(-3.0 - draws[1] % 22) : 0;
    }

    double uniform() { return static_cast<double>(random_()) / 4294967296.0; }

    /// The sum of four random bytes is near enough to Gaussian. I and Q together make -50 dBFS.
    float noise() {
        const auto bits = static_cast<std::uint32_t>(random_());
        const auto pairs = (bits & 0x00ff00ff) + (bits >> 8 & 0x00ff00ff);
        return (static_cast<float>((pairs & 0xffff) + (pairs >> 16)) - 510) * 1.513e-5F;
    }

    /// The broadcast carries smoothed noise, which stands in for music.
    void modulate() {
        programme_ += (programme_target_ - programme_) * 0.03F;
        emitters_[broadcast].step = phase_step(-0.2 + programme_);
    }

    void change() {
        const double now_s = static_cast<double>(position_) / rate_hz_;
        const double loudness = 0.75 + 0.25 * std::sin(2.1 * now_s) * std::sin(0.37 * now_s);
        programme_target_ = static_cast<float>(0.045 * loudness * (uniform() + uniform() - 1));
        emitters_[drifter].step = phase_step(0.02 + 0.05 * std::sin(now_s / 3));

        if (now_s >= burst_edge_s_) {
            bursting_ = !bursting_;
            burst_edge_s_ = now_s + (bursting_ ? 0.05 + 0.4 * uniform() : 0.1 + 0.6 * uniform());
            if (bursting_) burst_center_ = 0.27 + 0.04 * static_cast<double>(random_() % 5);
        }
        // Two-tone keying, with edges soft enough not to splash over the band.
        auto& keyed = emitters_[burst];
        if (position_ / samples_per_change % 8 == 0)
            keyed.step = phase_step(burst_center_ + (random_() % 2 ? 0.002 : -0.002));
        keyed.amplitude += ((bursting_ ? 0.03F : 1e-9F) - keyed.amplitude) * 0.1F;
    }

    std::mt19937 random_;
    std::uint32_t seed_, tuning_step_ = 0;
    double rate_hz_;
    std::vector<Complex> circle_;
    std::array<Emitter, roles> emitters_{};
    std::uint64_t position_ = 0;
    float programme_ = 0, programme_target_ = 0;
    bool bursting_ = false;
    double burst_edge_s_ = 0, burst_center_ = 0;
};

class SimulatedSource final : public Source {
public:
    SimulatedSource(const SimulatedSettings& settings, const Tuning& tuning)
        : info_{.format = settings.format,
                .sample_rate_hz = tuning.sample_rate_hz.value_or(default_rate_hz),
                .center_hz = tuning.center_hz.value_or(0)},
          home_hz_{tuning.sweep.empty() ? info_.center_hz : sweep_home_hz},
          band_{settings.seed, info_.sample_rate_hz} {
        if (settings.duration_s) {
            const double samples = std::round(*settings.duration_s * info_.sample_rate_hz);
            info_.samples = static_cast<std::uint64_t>(std::min(samples, 1e18));
        }
    }

    Pace pace() const noexcept override { return Pace::unpaced; }
    std::string name() const override { return "the simulated band"; }
    const StreamInfo& info() const noexcept override { return info_; }

    bool tunable() const noexcept override { return true; }

    Tuned retune(const Retune& change) override {
        if (change.gain) throw InputError{name() + " has no gain to set"};
        info_.center_hz = change.center_hz.value_or(info_.center_hz);
        band_.tune((info_.center_hz - home_hz_) / info_.sample_rate_hz);
        retuned_ = true;
        return {.center_hz = info_.center_hz, .confirmed = true};
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds) override {
        if (std::exchange(retuned_, false)) return {ReadStatus::changed};
        constexpr std::size_t most_at_once = 65'536;  // Keeps a call short enough for shutdown.
        auto count = std::min(into.size() / bytes_per_sample(info_.format), most_at_once);
        if (info_.samples) count = std::min<std::uint64_t>(count, *info_.samples - given_);
        if (count == 0) return {ReadStatus::end_of_stream};

        const auto scale = static_cast<float>(full_scale(info_.format));
        const auto zero = static_cast<float>(zero_level(info_.format));
        with_stored_type(info_.format, [&]<class Stored>(Stored) {
            // The band peaks near a third of full scale, so nothing clips.
            const auto stored = [&](float value) {
                value = value * scale + zero;
                if (std::is_integral_v<Stored>) value += value < 0 ? -0.5F : 0.5F;
                return static_cast<Stored>(value);
            };
            for (std::size_t n = 0; n < count; ++n) {
                const auto sample = band_.next();
                store_sample<Stored>(into.data(), n,
                                     {stored(sample.real()), stored(sample.imag())});
            }
        });
        given_ += count;
        return {ReadStatus::ok, count};
    }

private:
    StreamInfo info_;
    double home_hz_;
    Band band_;
    bool retuned_ = false;
    std::uint64_t given_ = 0;
};

SourceOptions::Shared read_simulated_source(const config::Section& section,
                                            const std::filesystem::path&) {
    SimulatedSettings band;
    if (const auto value = section.find("format"))
        band.format = value->choice_in(sample_format_names);
    if (const auto value = section.find("seed"))
        band.seed = static_cast<std::uint32_t>(value->quantity(Quantity::count, 0, UINT32_MAX));
    if (const auto value = section.find("duration"))
        band.duration_s = value->quantity(Quantity::duration, 1e-9, 1e9);
    band.realtime = section.flag("realtime", true);
    return std::make_shared<OptionsOf<SimulatedSettings>>(band);
}

}  // namespace

std::unique_ptr<Source> make_source(const SimulatedSettings& settings, const Tuning& tuning) {
    std::unique_ptr<Source> source = std::make_unique<SimulatedSource>(settings, tuning);
    return settings.realtime ? paced(std::move(source)) : std::move(source);
}

extern const SourceKind simulated_kind{
    "simulated",
    {"to a source of type 'simulated'", {"format", "seed", "realtime", "duration"}},
    read_simulated_source};

}  // namespace spectrad
