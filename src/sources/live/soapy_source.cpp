#include "sources/live/soapy_source.h"

#include <algorithm>
#include <thread>

#include "core/log.h"
#include "core/text.h"
#include "formats/calibration_file.h"
#include "sources/live/live_keys.h"
#include "sources/live/live_source.h"
#include "sources/live/loss_tracker.h"
#include "sources/live/soapy_radio.h"
#include "sources/live/stale_samples.h"

namespace spectrad {
namespace {

/// The most that one read asks for, which is one USB transfer of an RTL-SDR or a HackRF.
constexpr std::size_t longest_read = 256 << 10;

/// Only the open device knows, but a good guess saves building the engine twice.
const soapy::Driver& likely_driver(const SoapySettings& settings) {
    return soapy::driver_named(soapy::parse_arguments(settings.device)["driver"]);
}

class SoapySource final : public LiveSource {
public:
    SoapySource(const SoapySettings& settings, const Tuning& tuning)
        : LiveSource{settings.device.empty() ? "the first SoapySDR radio"
                                             : "SoapySDR radio '" + settings.device + "'",
                     likely_driver(settings).format, tuning},
          settings_{settings},
          tuning_{tuning} {
        require_frequency(tuning);
        const auto& driver = sweeps() ? likely_driver(settings) : soapy::driver_named({});
        expect_buffers(driver.sweep_buffer, driver.sweep_lock_s);
    }

    void open() override {
        try {
            radio_.emplace(settings_, tuning_);
        } catch (const soapy::RadioInUse& cause) {
            // If it had a radio of its own before, that one may come back.
            if (has_opened_) throw;
            throw SourceRefused{fmt::format("cannot open {}: {}", name(), cause.what())};
        }
        has_opened_ = true;
        info_ = radio_->info();
        const auto& device = radio_->device();
        const auto& driver =
            sweeps() && device.is_local() ? device.driver() : soapy::driver_named({});
        expect_buffers(std::min<std::size_t>(radio_->buffer_samples(), 1 << 22),
                       driver.sweep_lock_s);
        waited_s_ = 0;
        arrears_ = Arrears{info_.sample_rate_hz};
        loss_ = LossTracker{radio_->nominal_rate_hz()};
        held_ = {};
        empty_reads_ = 0;
        stale_ = {};
        after_retune_.reset();
        info_.warnings = radio_->warnings();
        if (std::exchange(warnings_, info_.warnings) != info_.warnings)
            for (const auto& warning : warnings_) log::warning("{}: {}", name(), warning);
    }

    void close() noexcept override { radio_.reset(); }

    bool tunable() const noexcept override { return true; }

    Tuned retune(const Retune& change) override {
        Tuned tuned;
        try {
            tuned = radio_->retune(change);
        } catch (const InputError&) {
            throw;
        } catch (const std::exception& error) {
            // Opening it again brings the old settings back.
            after_retune_ = disconnected(error.what());
            throw;
        }
        if (change.center_hz) tuning_.center_hz = change.center_hz;
        if (change.gain) settings_ = settings_.with_gain(*change.gain);
        const auto now = SteadyClock::now();
        stale_ = {info_.sample_rate_hz, burst_, settle_s_, now, arrears_.samples(now)};
        info_.center_hz = tuned.center_hz;
        info_.gain = tuned.gain;
        if (!after_retune_) after_retune_ = {ReadStatus::changed};
        return tuned;
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        if (after_retune_) return *std::exchange(after_retune_, std::nullopt);
        const auto start = SteadyClock::now();
        const auto result = held_.empty() ? receive(into, timeout) : hand_over(held_, into);
        const auto now = SteadyClock::now();
        const double took_s = seconds_in(now - start);
        waited_s_ += took_s;
        if (result.status == ReadStatus::gap) arrears_ = Arrears{info_.sample_rate_hz};
        if (result.status != ReadStatus::ok) return result;

        // To have waited for a buffer shows that none was queued, also where the driver ignores
        // the time-out. Whatever the radio owed before that, it has lost without a word.
        const double long_wait_s = static_cast<double>(burst_) / info_.sample_rate_hz / 2;
        if (std::exchange(waited_s_, 0) > long_wait_s) arrears_.write_off();
        arrears_.note(result.samples, now);
        const bool stale = stale_.take(result.samples, now);
        if (took_s > long_wait_s) stale_.queue_is_empty(now);
        return stale ? ReadResult{ReadStatus::settling, result.samples} : result;
    }

private:
    bool sweeps() const noexcept { return !tuning_.sweep.empty(); }

    void expect_buffers(std::size_t samples, double lock_s) {
        const double rate_hz = info_.sample_rate_hz;
        burst_ = samples;
        settle_s_ =
            settings_.settle_s.value_or(lock_s + 2 * static_cast<double>(samples) / rate_hz);
        info_.settle_s = StaleSamples::usual_cost_s(rate_hz, burst_, settle_s_);
    }

    ReadResult receive(std::span<std::byte> into, std::chrono::milliseconds timeout) {
        if (stale_.draining()) timeout = {};
        into = into.first(std::min(into.size(), longest_read));
        const auto start = SteadyClock::now();
        const auto block = radio_->read(into, timeout);
        if (block.samples > 0) return accept(block, into);
        if (block.lost > 0) return {ReadStatus::gap, block.lost};

        if (block.samples == SOAPY_SDR_OVERFLOW || block.samples == SOAPY_SDR_CORRUPTION)
            loss_.overflow();
        else if (block.samples != SOAPY_SDR_TIMEOUT && block.samples != 0)
            return disconnected(radio_->explain(block.samples));
        else
            stale_.queue_is_empty(SteadyClock::now());
        // A driver that gives nothing without waiting must not make this a busy loop.
        if (++empty_reads_ > 2)
            std::this_thread::sleep_until(start + std::min(timeout, std::chrono::milliseconds{5}));
        return {ReadStatus::timeout};
    }

    ReadResult accept(const soapy::Block& block, std::span<const std::byte> written) {
        const auto samples = static_cast<std::size_t>(block.samples);
        if (samples > written.size() / sample_bytes())
            return disconnected("the driver claims more samples than it was asked for");
        empty_reads_ = 0;
        std::optional<std::int64_t> stamp_ns;
        if (block.flags & SOAPY_SDR_HAS_TIME) stamp_ns = block.time_ns;
        const auto lost =
            loss_.before(samples, stamp_ns, !(block.flags & SOAPY_SDR_MORE_FRAGMENTS));
        if (block.flags & SOAPY_SDR_END_ABRUPT) loss_.overflow();
        if (!lost) return {ReadStatus::ok, samples};

        // The gap shows only in the samples after it, which have to wait until it is reported.
        held_ = std::span{spare_}.first(samples * sample_bytes());
        std::copy_n(written.begin(), held_.size(), spare_.begin());
        return {ReadStatus::gap, *lost};
    }

    SoapySettings settings_;
    Tuning tuning_;
    std::optional<soapy::Radio> radio_;
    LossTracker loss_{1};
    std::vector<std::byte> spare_ = std::vector<std::byte>(longest_read);
    std::span<const std::byte> held_;
    bool has_opened_ = false;
    int empty_reads_ = 0;
    double waited_s_ = 0;  ///< In the driver, since it last gave samples.
    std::size_t burst_ = 0;
    double settle_s_ = 0;
    StaleSamples stale_;
    Arrears arrears_;
    std::optional<ReadResult> after_retune_;  ///< What the next read has to say.
    std::vector<std::string> warnings_;
};

struct SoapyOptions final : OptionsOf<SoapySettings> {
    using OptionsOf::OptionsOf;

    std::optional<std::string> clash_with(const SourceOptions& other,
                                          std::string_view pipeline) const override {
        const auto* const its = settings_of(other);
        if (!its || soapy::parse_arguments(its->device) != soapy::parse_arguments(settings_.device))
            return std::nullopt;
        return fmt::format(
            "the pipeline '{}' has the same 'device', and two cannot open one radio; give "
            "each its own serial, as 'spectrad doctor' lists them",
            pipeline);
    }
    bool is_radio() const override { return true; }

    void record(config::LevelRecord& levels) const override {
        levels.add("device", settings_.device);
        if (settings_.channel != 0) levels.add_number("channel", settings_.channel);
        levels.add("antenna", lower_case(settings_.antenna.value_or("")));
        levels.add_number("bandwidth", settings_.bandwidth_hz);
        levels.add_flag("bias_tee", settings_.radio.bias_tee);
        for (const auto& [stage, db] : settings_.gains_db)
            levels.add_number("gains." + lower_case(stage), db);
        for (const auto& [key, value] : settings_.driver_settings)
            levels.add("settings." + lower_case(key), value);
    }

    FixedGain fixed_gain() const override {
        const auto is_agc = [](const auto& setting) {
            return lower_case(setting.first) == "digital_agc" &&
                   lower_case(setting.second) == "true";
        };
        const bool agc = std::ranges::any_of(settings_.driver_settings, is_agc) ||
                         std::ranges::any_of(soapy::parse_arguments(settings_.device), is_agc);
        const bool staged = !settings_.gains_db.empty();
        return {config::fixed_gain(settings_.radio, staged, agc), staged};
    }

    Shared with_gain(Gain gain) const override {
        return std::make_shared<SoapyOptions>(settings_.with_gain(gain));
    }
};

SoapySettings::Pairs pairs_under(const config::Section& section, std::string_view key) {
    SoapySettings::Pairs all;
    for (const auto& entry : entries(section, key))
        all.emplace_back(entry.node().key, entry.text());
    return all;
}

SourceOptions::Shared read_soapy_source(const config::Section& section,
                                        const std::filesystem::path&) {
    SoapySettings soapy{.radio = read_radio(section),
                        .bandwidth_hz = frequency_if_set(section, "bandwidth", 1e10),
                        .driver_settings = pairs_under(section, "settings"),
                        .stream_args = pairs_under(section, "stream_args")};
    if (const auto device = section.find("device")) {
        soapy.device = trimmed(device->text());
        // SoapySDR would take a bare word for a key with no value, and open any radio at all.
        if (soapy.device.find('=') == soapy.device.npos)
            throw device->error(fmt::format("must be KEY=VALUE pairs; did you mean {}?",
                                            config::in_quotes("driver=" + soapy.device)));
    }
    if (const auto channel = section.find("channel")) soapy.channel = count(*channel, 0, 255);
    if (const auto antenna = section.find("antenna")) soapy.antenna = trimmed(antenna->text());
    for (const auto& stage : entries(section, "gains"))
        soapy.gains_db.emplace_back(stage.node().key, decibels(stage));
    soapy.settle_s = settle_if_set(section);
    return std::make_shared<SoapyOptions>(soapy);
}

}  // namespace

std::unique_ptr<Source> make_source(const SoapySettings& settings, const Tuning& tuning) {
    return std::make_unique<SoapySource>(settings, tuning);
}

extern const SourceKind soapy_kind{"soapy",
                                   {"to a source of type 'soapy'",
                                    {"device", "gain", "ppm", "bias_tee", "channel", "antenna",
                                     "bandwidth", "gains", "settings", "stream_args", "settle"}},
                                   read_soapy_source};

}  // namespace spectrad
