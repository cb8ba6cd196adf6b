#pragma once

#include <stop_token>

#include "receiver/retune_mailbox.h"
#include "receiver/timekeeper.h"

namespace spectrad {

/// What a retune has brought about.
struct RetuneOutcome : Tuned {
    std::optional<Gain> real_gain;  ///< This and `tuning` are as in the spectra that follow.
    std::uint64_t tuning = 0;
};

/// A source with its clock, its tuning, its count of loss and its recovery. It has no thread: the
/// one that reads opens the source, and opens it again when it is lost. It knows nothing of FFTs.
class Receiver final : public Feed {
public:
    struct Settings {
        std::string name;  ///< For the log.
        Retune retuned;    ///< What the source was made with, beyond the config.
    };

    Receiver(Settings settings, std::unique_ptr<Source> source,
             const SystemClocks& clocks = system_clocks());

    const StreamInfo& info() const noexcept override { return source_->info(); }
    Arrival read(std::span<std::byte> into, std::chrono::milliseconds timeout) override;
    void start_afresh() override;
    void stop() noexcept override { stop_.request_stop(); }
    void close() noexcept override;

    // For a sweep, on the thread that reads, while the source is open.
    /// Gives the frequency that the radio has reached. Throws as Source::retune() does.
    double hop_to(double radio_hz) { return tune({.center_hz = radio_hz}).center_hz; }
    /// Closes the source, to open it again after a pause.
    void give_up(std::string problem) { lose_source(std::move(problem), true); }

    // Any thread.
    Pace pace() const noexcept { return source_->pace(); }
    bool tunable() const noexcept { return source_->tunable(); }
    const std::string& source_name() const noexcept { return source_name_; }
    SourceMonitor& monitor() noexcept { return monitor_; }
    /// How the source now differs from the config.
    Retune retuned() const;
    /// Not the thread that reads, for which it waits some seconds at most. Throws InputError for
    /// what the source cannot do, or a listener could not work with.
    RetuneOutcome retune(const Retune& change);

private:
    struct Outage {
        std::string problem;
        bool pause;
    };

    Arrival::Kind next(std::span<std::byte> into, std::chrono::milliseconds timeout,
                       Arrival& arrival);
    Tuned tune(const Retune& change);
    bool open_source();
    void adopt_stream();
    Arrival::Kind on_silence();
    Arrival::Kind lose_source(std::string problem, bool pause);
    void sit_out(const Outage& outage);
    void warn_of_clipping();

    const std::string name_;
    SourceMonitor monitor_;
    const std::unique_ptr<Source> source_;
    const std::string source_name_;
    Timekeeper time_;
    std::stop_source stop_;

    bool open_ = false;
    std::int64_t opened_ns_ = 0;
    std::optional<Outage> outage_;
    std::chrono::milliseconds retry_pause_{};
    bool outage_logged_ = false;
    log::RateLimit outage_warning_;

    double center_hz_, rate_hz_;
    std::uint64_t tuning_ = 0, next_tuning_ = 0;
    std::optional<Gain> retuned_gain_;
    RetuneMailbox<RetuneOutcome> retunes_;
    mutable std::mutex retuned_mutex_;
    Retune retuned_;

    log::RateLimit clipping_warning_{std::chrono::minutes{10}};
    std::uint64_t clip_checked_ = 0, clipped_ = 0;
};

}  // namespace spectrad
