#include "sources/simulated_source.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sources/paced_source.h"
#include "sources/simulated_band.h"
#include "sources/source_settings.h"

namespace spectrad {
namespace {

constexpr double default_rate_hz = 2.4e6;
/// Where the band is for a sweep, which has no centre to put it at. The demo has it there too.
constexpr double sweep_home_hz = 100e6;

class SimulatedSource final : public Source {
public:
    SimulatedSource(const SimulatedSettings& settings, const Tuning& tuning)
        : info_{.format = settings.format,
                .sample_rate_hz = tuning.sample_rate_hz.value_or(default_rate_hz),
                .center_hz = tuning.center_hz.value_or(0)},
          home_hz_{tuning.sweep.empty() ? info_.center_hz : sweep_home_hz},
          band_{settings.seed, info_.sample_rate_hz, info_.format} {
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

        band_.read(into.first(count * bytes_per_sample(info_.format)));
        given_ += count;
        return {ReadStatus::ok, count};
    }

private:
    StreamInfo info_;
    double home_hz_;
    SimulatedBand band_;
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
