#include "sources/live/soapy_source.h"

#include <thread>

#include "core/log.h"
#include "sources/live/arrears.h"
#include "sources/live/live_source.h"
#include "sources/live/loss_tracker.h"
#include "sources/live/soapy_radio.h"
#include "sources/live/stale_samples.h"

namespace spectrad {
namespace {

/// The most that one read asks for, which is one USB transfer of an RTL-SDR or a HackRF.
constexpr std::size_t longest_read = 256 << 10;

/// Only the open device knows, but a good guess saves building the engine twice.
SampleFormat likely_format(std::string_view device) {
    const auto names = [&](std::string_view driver) { return device.find(driver) != device.npos; };
    return names("rtlsdr") || names("hackrf") ? SampleFormat::cs8 : SampleFormat::cs16;
}

/// An RTL stick's buffers last 55 ms, and two are lost to each retune. A sweep asks for smaller
/// ones, and for more of them, so that the driver can still hold a second.
constexpr std::size_t rtl_usual_buffer = 131'072, rtl_sweep_buffer = 16'384;

bool sweeps_local_rtl(const SoapySettings& settings, const Tuning& tuning) {
    const auto names = [&](std::string_view word) {
        return settings.device.find(word) != std::string::npos;
    };
    return !tuning.sweep.empty() && names("driver=rtlsdr") && !names("remote");
}

SoapySettings fitted(SoapySettings settings, const Tuning& tuning) {
    if (sweeps_local_rtl(settings, tuning) && settings.stream_args.empty())
        settings.stream_args = {{"bufflen", std::to_string(2 * rtl_sweep_buffer)},
                                {"buffers", "120"},
                                {"asyncBuffs", "60"}};
    return settings;
}

class SoapySource final : public LiveSource {
public:
    SoapySource(const SoapySettings& settings, const Tuning& tuning)
        : LiveSource{settings.device.empty() ? "the first SoapySDR radio"
                                             : "SoapySDR radio '" + settings.device + "'",
                     likely_format(settings.device), tuning},
          settings_{fitted(settings, tuning)},
          tuning_{tuning} {
        expect_buffers(sweeps_local_rtl(settings, tuning) ? rtl_sweep_buffer : rtl_usual_buffer);
    }

    void open() override {
        radio_.emplace(settings_, tuning_);
        info_ = radio_->info();
        expect_buffers(std::min<std::size_t>(radio_->buffer_samples(), 1 << 22));
        arrears_ = Arrears{info_.sample_rate_hz};
        loss_ = LossTracker{radio_->nominal_rate_hz()};
        held_ = {};
        empty_reads_ = 0;
        stale_ = {};
        after_retune_.reset();
        if (std::exchange(warnings_, radio_->warnings()) != radio_->warnings())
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
        if (change.gain) {
            settings_.radio.gain = change.gain;
            settings_.gains_db.clear();
        }
        const auto now = SteadyClock::now();
        stale_ = {info_.sample_rate_hz, burst_, settle_s_, now, arrears_.samples(now)};
        info_.center_hz = tuned.center_hz;
        if (!after_retune_) after_retune_ = {ReadStatus::changed};
        return tuned;
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        if (after_retune_) return *std::exchange(after_retune_, std::nullopt);
        const auto result = held_.empty() ? receive(into, timeout) : hand_over(held_, into);
        if (result.status == ReadStatus::gap) arrears_ = Arrears{info_.sample_rate_hz};
        if (result.status != ReadStatus::ok) return result;
        const auto now = SteadyClock::now();
        arrears_.note(result.samples, now);
        return stale_.take(result.samples, now) ? ReadResult{ReadStatus::settling, result.samples}
                                                : result;
    }

private:
    void expect_buffers(std::size_t samples) {
        // librtlsdr returns from a retune when it has written the tuner, which locks within 5 ms.
        const double margin_s = sweeps_local_rtl(settings_, tuning_) ? 0.01 : 0.05;
        const double rate_hz = info_.sample_rate_hz;
        burst_ = samples;
        settle_s_ =
            settings_.settle_s.value_or(margin_s + 2 * static_cast<double>(samples) / rate_hz);
        info_.settle_s = StaleSamples::usual_cost_s(rate_hz, burst_, settle_s_);
    }

    ReadResult receive(std::span<std::byte> into, std::chrono::milliseconds timeout) {
        if (stale_.draining()) timeout = {};
        into = into.first(std::min(into.size(), longest_read));
        const auto start = SteadyClock::now();
        const auto block = radio_->read(into, timeout);
        if (block.samples > 0) return accept(block, into);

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

    ReadResult accept(const soapy::Radio::Block& block, std::span<const std::byte> written) {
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
    int empty_reads_ = 0;
    std::size_t burst_ = 0;
    double settle_s_ = 0;
    StaleSamples stale_;
    Arrears arrears_;
    std::optional<ReadResult> after_retune_;  ///< What the next read has to say.
    std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Source> make_source(const SoapySettings& settings, const Tuning& tuning) {
    return std::make_unique<SoapySource>(settings, tuning);
}

}  // namespace spectrad
