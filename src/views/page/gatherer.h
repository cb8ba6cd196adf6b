#pragma once

#include <atomic>
#include <mutex>

#include "views/page/frame.h"

namespace spectrad::web {

/// Carries one trace from the compute thread to the event loop. Whatever comes between two takes
/// is merged, so its cost and memory depend neither on the viewers nor on how fast they read.
class Gatherer {
public:
    /// Compute thread.
    void add(const Spectra& spectra, Trace trace) noexcept {
        if (wanted_.load(std::memory_order_relaxed)) gather(spectra, trace);
    }

    // Event loop.

    void start() noexcept { wanted_ = true; }
    /// Frees all that it holds.
    void stop() noexcept;
    /// The oldest first. There is more than one only if the axis has changed.
    std::vector<Frame> take() noexcept;

private:
    void gather(const Spectra& spectra, Trace trace) noexcept;
    void merge(const Spectra& spectra, Trace trace);
    void note_timing(const Spectra& spectra, Frame& frame) noexcept;

    std::atomic<bool> wanted_ = false;

    std::mutex mutex_;
    std::vector<Frame> frames_;
    std::optional<std::uint64_t> next_sample_;
    std::optional<std::int64_t> last_sweep_ns_;
};

}  // namespace spectrad::web
