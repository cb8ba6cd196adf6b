#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "core/event.h"
#include "receiver/clip_meter.h"

namespace spectrad {

/// A live source that is silent for this long has stalled.
inline constexpr std::int64_t stall_ns = 2'000'000'000;

/// A source at one moment.
struct SourceState {
    std::optional<std::string> absence;       ///< Why it gives no samples, while it gives none.
    std::optional<std::string> rate_problem;  ///< What is wrong with the rate at which they come.
    StreamInfo stream;                        ///< This and `tuning` hold for the samples to come.
    std::uint64_t tuning = 0;
    std::uint64_t tuning_read = 0;  ///< That of the samples that were read last.
    /// The pipeline for which a shared source has now been waiting for some time.
    std::optional<std::string> held_up_by;
    std::uint64_t opens = 0,
                  outages = 0;  ///< How often it was opened, and was lost or would not open.
    std::uint64_t refusals =
        0;  ///< The outages in which the radio was there, but refused a setting.
    std::uint64_t reconnects = 0;  ///< How often a live source's samples came back.
    /// A call into it is long overdue. The thread that would try it again is the one that is held,
    /// so waiting cannot help.
    bool driver_hung = false;
};

/// Hears of a source, from any thread, and must not wait.
class SourceListener {
public:
    virtual ~SourceListener() = default;

    /// It has come or gone, or so has a problem with its rate.
    virtual void source_changed() = 0;
    virtual void clock_stepped(const ClockStep& step) = 0;
    /// Throws InputError if it could not work with the radio after that change.
    virtual void vet(const Retune& change, const StreamInfo& now) const = 0;
    virtual void retuned(const Tuned& tuned) = 0;
};

/// What is known of a source, for all who use it. Any thread may call anything, and none waits.
class SourceMonitor {
public:
    explicit SourceMonitor(const Source& source);

    SourceCounters& counters() noexcept { return counters_; }
    SourceState state() const;

    void add(SourceListener& listener);
    /// No call to it is under way once this returns.
    void remove(SourceListener& listener);
    void tell(const std::function<void(SourceListener&)>& news);

    /// Changes what nobody need hear of at once.
    template <class Change>
    void update(Change change) {
        const std::lock_guard lock{mutex_};
        change(state_);
    }
    void source_absent(const std::string& reason);
    void source_present();
    void rate_is(std::optional<std::string> problem);

    /// Keep it during each call into the source. One that is not live may wait as long as it likes.
    struct EndCall {
        void operator()(std::atomic<std::int64_t>* since_ns) const noexcept { *since_ns = 0; }
    };
    using Call = std::unique_ptr<std::atomic<std::int64_t>, EndCall>;
    [[nodiscard]] Call time_call() noexcept;

    /// Call now and then: notices a read that does not return.
    void tick();

private:
    const bool live_;
    const std::int64_t driver_timeout_ns_;
    SourceCounters counters_;
    std::atomic<bool> absent_;
    std::atomic<std::int64_t> in_source_since_ns_ = 0;  ///< 0 between calls.

    mutable std::mutex mutex_;
    SourceState state_;
    bool was_heard_ = false;

    std::mutex listeners_mutex_;
    std::vector<SourceListener*> listeners_;
};

}  // namespace spectrad
