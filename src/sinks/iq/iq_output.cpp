#include <algorithm>

#include "core/settings/parsed.h"
#include "core/text.h"
#include "sinks/iq/clip_recorder.h"

namespace spectrad {
namespace iq {
namespace {

using config::Section;

constexpr std::array<Named<Trigger>, 3> trigger_names{{
    {"signal", Trigger::signal},
    {"alarm", Trigger::alarm},
    {"manual", Trigger::manual},
}};

constexpr std::array<Named<ClipNaming>, 2> naming_names{{
    {"rtl_433", ClipNaming::rtl_433},
    {"sigmf", ClipNaming::sigmf},
}};

class ClipOutput final : public Output {
public:
    ClipOutput(const ClipSettings& settings, config::Origin where)
        : Output{"a folder of clips", settings.folder, std::move(where)}, settings_{settings} {}

    static const ClipSettings& settings_of(const Output& output) {
        return dynamic_cast<const ClipOutput&>(output).settings_;
    }

    std::vector<std::string> check(const RunOutline& run) const override;
    std::string description(const RunOutline& run, const Uses&) const override;
    std::uint64_t memory_bytes(const RunOutline& run) const override;
    bool has_same_sink(const Output& other, const RunOutline&) const override {
        return settings_of(other) == settings_;
    }
    std::unique_ptr<Destination> open(const Uses&, bool) const override;

private:
    void check_sizes(const RunOutline& run) const;

    const ClipSettings settings_;
};

class ClipDestination final : public Destination {
public:
    explicit ClipDestination(const ClipSettings& settings)
        : tally_{std::make_shared<ClipTally>(settings.folder)},
          store_{std::make_shared<ClipStore>(settings, tally_)} {}

    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) override {
        if (!store_) throw std::runtime_error{"the daemon is stopping"};
        log::info("{}: {}", identity.pipeline, use.output->description(use.run, {}));
        auto recorder = ClipRecorder::start(ClipOutput::settings_of(*use.output), use.run, identity,
                                            store_, tally_);
        const std::lock_guard lock{mutex_};
        std::erase_if(recorders_, [this](const auto& earlier) {
            const bool done = earlier->await_done({});
            if (done) lost_earlier_ += earlier->lost();
            return done;
        });
        return sink_of(recorders_.emplace_back(std::move(recorder)));
    }

    /// The folder is free again once the last clips are written.
    void retire() override {
        for (const auto& recorder : recorders_) recorder->end();
        store_.reset();
    }

    void await_end() override {
        for (const auto& recorder : recorders_)
            while (!recorder->await_done(std::chrono::seconds{1})) continue;
    }

    bool has_ended() const override {
        const std::lock_guard lock{mutex_};
        return std::ranges::all_of(recorders_, [](const auto& one) { return one->await_done({}); });
    }

    std::uint64_t records_lost(bool) const override {
        const std::lock_guard lock{mutex_};
        auto lost = lost_earlier_;
        for (const auto& recorder : recorders_) lost += recorder->lost();
        return lost;
    }

private:
    const std::shared_ptr<ClipTally> tally_;
    std::shared_ptr<ClipStore> store_;

    mutable std::mutex mutex_;  ///< Only to change these, or to read them from any thread.
    std::vector<std::shared_ptr<ClipRecorder>> recorders_;
    std::uint64_t lost_earlier_ = 0;
};

std::vector<std::string> ClipOutput::check(const RunOutline& run) const {
    constexpr double most_upsampling = 100;
    if (run.swept)
        throw origin().error("a sweep has no unbroken samples to make clips of; tune to one band");
    if (settings_.trigger == Trigger::signal && !run.signal_delay_s)
        throw origin().error(
            "clips of signals need 'detect' in their pipeline; for 'ctl capture' alone, set "
            "'trigger: manual'");
    if (settings_.trigger == Trigger::alarm && !run.has_alarms)
        throw origin().error("'trigger: alarm' needs 'alarms' in its pipeline");
    if (settings_.sample_rate_hz > most_upsampling * run.samples.sample_rate_hz)
        throw origin().error(
            fmt::format("the clips' 'sample_rate' is over 100 times the pipeline's {}",
                        format_si(run.samples.sample_rate_hz, "S/s")));
    check_sizes(run);
    if (settings_.naming == ClipNaming::rtl_433 && place().find(':') != std::string::npos)
        return {"rtl_433 cannot open a clip by its whole path, since that has a colon"};
    return {};
}

void ClipOutput::check_sizes(const RunOutline& run) const {
    const ClipSizes sizes{settings_, run};
    const bool by_signal = settings_.trigger == Trigger::signal;
    if (settings_.trigger != Trigger::manual &&
        settings_.before_s + settings_.after_s >= sizes.longest_s)
        throw origin().error(fmt::format(
            "'before' and 'after' leave no room for a signal in a clip of at most {:.3g} s; "
            "raise '{}'",
            sizes.longest_s, sizes.longest_s < sizes.buffer_s ? "max_size" : "buffer"));
    if (const auto bytes = sizes.memory_bytes(run.samples); bytes > ClipSizes::most_memory_bytes)
        throw origin().error(fmt::format(
            "the samples for clips would take {} of memory, and the limit is {}: {:.3g} s for the "
            "'buffer'{}",
            format_bytes(bytes), format_bytes(ClipSizes::most_memory_bytes), sizes.longest_s,
            by_signal ? fmt::format(", and {:.3g} s until a signal is known, which a shorter "
                                    "'spectrum.interval', 'min_duration' or 'max_pause' lessens",
                                    sizes.signal_delay_s)
                      : ""));
}

std::string ClipOutput::description(const RunOutline& run, const Uses&) const {
    return fmt::format(
        "IQ clips {} in {}: {} at {}, up to {:.3g} s each and {} in all",
        settings_.trigger == Trigger::signal  ? "of signals"
        : settings_.trigger == Trigger::alarm ? "of alarms"
                                              : "on demand",
        printable(place()), name_of(settings_.type_for(run.samples)),
        format_si(settings_.sample_rate_hz.value_or(run.samples.sample_rate_hz), "S/s"),
        ClipSizes{settings_, run}.longest_s,
        format_si(static_cast<double>(settings_.most_bytes), "B"));
}

/// Sizes cannot be worked out for all that check() refuses.
std::uint64_t ClipOutput::memory_bytes(const RunOutline& run) const {
    check(run);
    return ClipSizes{settings_, run}.memory_bytes(run.samples);
}

std::unique_ptr<Destination> ClipOutput::open(const Uses&, bool) const try {
    return std::make_unique<ClipDestination>(settings_);
} catch (const std::runtime_error& error) {
    throw std::runtime_error{
        fmt::format("cannot keep clips in {}: {}{}", place(), error.what(), advice_on_folders())};
}

std::string read_folder(const config::Value& value, const std::filesystem::path& base) {
    const auto& text = value.text();
    if (text == "-") throw value.error("must name a folder; clips cannot go to standard output");
    if (text.starts_with("~/")) throw value.error("starts with '~', which only a shell expands");
    // The final slash is made sure of, and dropped, so that a folder has one spelling.
    return std::filesystem::absolute(base / text / "").lexically_normal().parent_path().string();
}

std::shared_ptr<const Output> read_clips(const Section& section, const OutputContext& context) {
    constexpr double hour_s = 3600;
    const auto path = section.require("path");
    ClipSettings clips{.folder = read_folder(path, context.folder)};
    if (const auto value = section.find("trigger")) clips.trigger = value->choice_in(trigger_names);
    for (const auto& [key, seconds] :
         {std::pair{"before", &clips.before_s}, std::pair{"after", &clips.after_s}}) {
        const auto value = section.find(key);
        if (!value) continue;
        if (clips.trigger == Trigger::manual)
            throw value->error("does nothing with 'trigger: manual'; 'ctl capture' has --last");
        *seconds = value->quantity(Quantity::duration, 0, hour_s);
    }
    if (const auto value = section.find("buffer"))
        clips.buffer_s = value->quantity(Quantity::duration, 1e-3, hour_s);
    if (const auto value = section.find("sample_rate"))
        clips.sample_rate_hz = value->quantity(Quantity::frequency, 1, 1e9);
    if (const auto value = section.find("format"))
        clips.format = value->choice_in(sample_format_names);
    if (const auto value = section.find("naming")) clips.naming = value->choice_in(naming_names);
    if (const auto value = section.find("max_size")) {
        clips.most_bytes = config::parsed(*value, parse_size);
        if (clips.most_bytes < 50'000) throw value->error("must be at least 50 kB");
    }
    clips.lazy = section.flag("lazy");
    return std::make_shared<ClipOutput>(clips, path.origin());
}

}  // namespace
}  // namespace iq

OutputKind iq_output_kind() {
    return {"iq",
            {"to an output of type 'iq'",
             {"path", "trigger", "before", "after", "buffer", "sample_rate", "format", "naming",
              "max_size", "lazy"}},
            iq::read_clips};
}

}  // namespace spectrad
