#pragma once

#include "analysis/framer.h"
#include "analysis/sweep/hopper.h"
#include "receiver/feed.h"

namespace spectrad {

/// Reads a feed into an analysis's slots, and counts what finds none. Capture thread only.
class Intake {
public:
    enum class Step {
        going,
        plan_outdated,  ///< The rate or format has changed: attach a ring that suits the new one.
        ended,
    };

    /// A sweep takes `receiver` through its hops, and `feed` must then be that alone.
    Intake(std::string pipeline, Feed& feed, Receiver& receiver, Counters& counters,
           std::uint64_t earlier_tunings = 0);

    /// The ring to fill from now on. The plan and the job suit the feed's present format and rate.
    void attach(const Plan& plan, const Job& job, SlotRing& ring);
    /// Closes the open spectrum and lets go of the ring. False if there was none.
    bool detach();
    /// See Feed::start_afresh(). It does nothing unless a live source has just been opened.
    void start_afresh();

    /// One read. Throws if the source has failed for good.
    Step step();

    /// Any thread. The stream ends once a sweep has been captured, and no other has begun.
    void end_after_sweep() noexcept { last_sweep_ = true; }

private:
    std::optional<Step> prepare_hop();
    Step await_sweep(std::uint64_t samples);
    void take_for_hop(std::uint64_t samples);
    void restart_sweep();
    bool awaits_engine();
    bool make_room();
    Step handle(const Arrival& arrival, bool spilled);
    void keep_time(const Arrival& arrival);
    void take(std::uint64_t samples);
    void drop(std::uint64_t samples);
    void submit_if_due(bool idle);
    void submit();
    void trust_time();
    void close_run();
    void break_run();
    SlotStamp stamp() const;

    const std::string pipeline_;
    Feed& feed_;
    Receiver& receiver_;
    Counters& counters_;
    const bool live_;
    const std::uint64_t earlier_tunings_;  ///< Those of the feed that came before this run.

    SlotRing* ring_ = nullptr;
    std::optional<Framer> framer_;
    StreamInfo stream_;
    Timing timing_;
    bool source_open_ = false, just_opened_ = false;
    bool holding_back_ = false;  ///< The slots that are submitted, until their time is sure.
    std::int64_t now_ns_ = 0, submitted_ns_ = 0;

    std::uint32_t streams_ = 0;
    /// The frames that the first batch of each stream should have, and those that the next should.
    std::uint32_t frames_at_start_ = 0, frames_awaited_ = 0;
    std::int64_t sampled_ns_ = 0;

    std::optional<Hopper> hopper_;
    std::atomic<bool> last_sweep_ = false;

    // For live sources.
    std::vector<std::byte> spill_;  ///< Takes the samples for which there is no slot.
    std::uint64_t left_to_drop_ = 0;
    std::int64_t patience_ns_ = 0;  ///< How much longer a source that can wait is made to.
    log::RateLimit overrun_warning_;
};

}  // namespace spectrad
