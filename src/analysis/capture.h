#pragma once

#include "analysis/framer.h"
#include "analysis/reporter.h"
#include "analysis/sweep/hopper.h"
#include "receiver/pipe_watch.h"
#include "receiver/rate_meter.h"
#include "receiver/stream_clock.h"

namespace spectrad {

/// Reads an open source into slots, and keeps the stream's time and its account of loss.
/// Capture thread only.
class Capture {
public:
    enum class Step {
        going,
        plan_outdated,  ///< The rate or format has changed: attach a ring that suits the new one.
        source_lost,    ///< A live source has vanished; see problem().
        source_silent,  ///< A live source has given nothing for too long; likewise.
        ended,
    };

    Capture(Source& source, Reporter& reporter, const SystemClocks& clocks);

    /// The ring to fill from now on, whose job suits the source's present format and rate.
    void attach(const Job& job, SlotRing& ring);
    /// Call after attach(), for a plan that has a sweep.
    void sweep(const Plan& plan);
    /// Closes the open spectrum and lets go of the ring. False if there was none.
    bool detach();

    /// Call after each Source::open(), with the time that it took, before the next step.
    Step source_opened(std::int64_t took_ns = 0);
    /// One read, of at most 100 ms. Throws if the source has failed for good.
    Step step();

    /// The source has been given this gain. A sweep starts again, so that it has only one.
    void gain_changed(GainKey gain_db);
    /// The user has retuned the source. Gives the `tuning` of the spectra that will follow.
    std::uint64_t count_retune();
    /// Any thread. The stream ends once a sweep has been captured, and no other has begun.
    void end_after_sweep() noexcept { last_sweep_ = true; }

    const std::string& problem() const noexcept { return problem_; }

private:
    std::optional<Step> prepare_hop();
    Step await_sweep(std::uint64_t samples);
    void take_for_hop(std::uint64_t samples);
    void restart_sweep();
    Step handle(const ReadResult& result, bool spilled);
    Step adopt_stream();
    Step lose_source(Step how, std::string problem);
    bool awaits_engine();
    bool make_room();
    void take(std::uint64_t samples, bool spilled);
    void note_arrival(std::uint64_t samples, bool settling);
    void heed_rate();
    void note_piped(std::uint64_t samples);
    void watch_pipe();
    void doubt_time();
    void trust_time();
    void watch_system_clock();
    void warn_of_clipping();
    void submit_if_due(bool idle);
    void close_run();
    void break_run();
    bool rate_trusted() const;
    SlotStamp stamp() const;

    Source& source_;
    Reporter& reporter_;
    Counters& counters_;
    const SystemClocks& clocks_;
    const bool live_;

    SlotRing* ring_ = nullptr;
    std::optional<Framer> framer_;
    StreamInfo stream_;
    StreamClock clock_;
    std::int64_t now_ns_ = 0, submitted_ns_ = 0;

    GainKey gain_db_, next_gain_db_;
    std::uint64_t tuning_ = 0, next_tuning_ = 0;
    std::optional<Hopper> hopper_;
    std::atomic<bool> last_sweep_ = false;

    // For live sources.
    std::optional<std::int64_t> utc_offset_ns_;
    std::vector<std::byte> spill_;  ///< Takes the samples for which there is no slot.
    std::uint64_t left_to_drop_ = 0;
    bool gap_unmeasured_ = false;
    /// The first samples after such a gap may be a backlog, and older than they seem. Their slots
    /// are held back until this time, by when the clock has seen the backlog's end.
    std::optional<std::int64_t> time_unsure_until_ns_;
    bool after_outage_ = false;
    RateMeter rate_;
    RateMeter::Verdict verdict_ = RateMeter::Verdict::right;
    log::RateLimit wrong_rate_warning_{std::chrono::minutes{10}};
    log::RateLimit shortfall_warning_{std::chrono::minutes{10}};
    std::int64_t patience_ns_ = 0;  ///< How much longer a source that can wait is made to.
    PipeWatch pipe_;
    std::int64_t pipe_opened_ns_ = 0;
    std::int64_t opened_ns_ = 0;
    std::string problem_;
    log::RateLimit overrun_warning_, clipping_warning_{std::chrono::minutes{10}};
    std::uint64_t clip_checked_ = 0, clipped_ = 0;
};

}  // namespace spectrad
