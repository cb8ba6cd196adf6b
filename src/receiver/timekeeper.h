#pragma once

#include "core/log.h"
#include "receiver/feed.h"
#include "receiver/pipe_watch.h"
#include "receiver/rate_meter.h"
#include "receiver/source_monitor.h"

namespace spectrad {

/// Keeps a source's time, and finds the loss that it does not report. One thread at a time.
class Timekeeper {
public:
    Timekeeper(std::string name, const Source& source, SourceMonitor& monitor,
               const SystemClocks& clocks);

    std::uint64_t position() const noexcept { return position_; }
    std::int64_t now_ns() const noexcept { return now_ns_; }
    /// All but the tuning and the gain.
    Timing timing() const noexcept;

    /// The source has been opened, which took that long.
    void opened(std::int64_t took_ns);
    void interrupted() noexcept { gap_unmeasured_ = after_outage_ = clock_.anchored(); }

    void begin_read();
    /// Takes the outcome of that read. Gives the samples that were lost ahead of any that it has.
    std::uint64_t end_read(const ReadResult& result);

    /// True, once, when a live pipe has fallen so far behind that its next samples follow a gap.
    bool pipe_has_paused() noexcept;

private:
    void adopt_stream();
    void lose(std::uint64_t samples) noexcept;
    void note_arrival(std::uint64_t samples, bool settling);
    void count_shortfall();
    void heed_rate();
    void note_piped(std::uint64_t samples);
    void doubt_time();
    void watch_system_clock();

    const std::string name_;
    const Source& source_;
    SourceMonitor& monitor_;
    const SystemClocks& clocks_;
    const bool live_;
    bool live_pipe_ = false;
    double rate_hz_;

    StreamClock clock_;
    std::uint64_t position_ = 0;
    std::int64_t now_ns_ = 0, read_began_ns_ = 0;
    std::optional<std::int64_t> utc_offset_ns_;

    bool gap_unmeasured_ = false, after_outage_ = false;
    /// The first samples after such a gap may be a backlog. By this time the clock has seen its
    /// end.
    std::optional<std::int64_t> time_unsure_until_ns_;
    std::uint32_t doubts_ = 0;

    RateMeter rate_;
    RateMeter::Verdict verdict_ = RateMeter::Verdict::right;
    std::optional<std::string> rate_problem_;
    bool rate_is_news_ = false;
    log::RateLimit wrong_rate_warning_{std::chrono::minutes{10}};
    log::RateLimit shortfall_warning_{std::chrono::minutes{10}};

    PipeWatch pipe_;
    std::int64_t pipe_opened_ns_ = 0;
};

}  // namespace spectrad
