#pragma once

#include <condition_variable>

#include "sinks/iq/capturing_sink.h"
#include "sinks/iq/clip_store.h"

namespace spectrad::iq {

/// One run of an `iq` output: its ring, and the thread that writes its clips.
class ClipRecorder {
public:
    /// The thread keeps it, and `store`, until end() and the last clip.
    static std::shared_ptr<ClipRecorder> start(const ClipSettings& settings, const RunOutline& run,
                                               const Identity& identity,
                                               std::shared_ptr<ClipStore> store,
                                               std::shared_ptr<ClipTally> tally);
    ClipRecorder(ClipSettings settings, const RunOutline& run, Identity identity,
                 std::shared_ptr<ClipTally> tally);

    // Any thread.
    /// No more samples are taken, and all clips are due.
    void end();
    /// Whether all clips have been dealt with, after end().
    bool await_done(SteadyClock::duration timeout);
    /// The clips that a source which waits has lost all the same.
    std::uint64_t lost() const { return lost_; }

    /// It calls end() when it is destroyed.
    friend std::unique_ptr<CapturingSink> sink_of(std::shared_ptr<ClipRecorder> recorder);

private:
    class Tap;

    struct Job {
        Cut cut;
        std::optional<std::promise<ClipEvent>> asked;  ///< By `ctl capture`.
    };

    Delivery take(const SampleBlock& block);
    bool is_needed_before(std::uint64_t position);
    std::future<ClipEvent> capture(std::optional<double> last_s);
    void forget_old();
    std::optional<Job> next_job();
    void work(ClipStore& store);

    const ClipSettings settings_;
    const ClipSizes sizes_;
    const Identity identity_;
    const bool source_waits_;
    const std::shared_ptr<ClipTally> tally_;
    SampleHistory history_;
    std::atomic<bool> ended_ = false, rate_trusted_ = true;
    std::atomic<std::uint64_t> lost_ = 0;

    /// The samples of a source that cannot wait do not need it.
    std::mutex mutex_;
    std::condition_variable for_writer_, from_writer_;
    ClipPlanner planner_;
    std::deque<Job> asked_;
    std::optional<std::uint64_t> writing_from_;
    std::deque<ClipEvent> news_;
    bool done_ = false;
};

std::unique_ptr<CapturingSink> sink_of(std::shared_ptr<ClipRecorder> recorder);

}  // namespace spectrad::iq
