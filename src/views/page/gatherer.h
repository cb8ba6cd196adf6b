#pragma once

#include <atomic>
#include <mutex>

#include "views/page/frame.h"

namespace spectrad::web {

/// Carries one trace from the compute thread to the event loop. Whatever comes between two takes
/// is merged, so its cost and memory depend neither on the viewers nor on how fast they read.
class Gatherer {
public:
    /// `overlap` is that of the pipeline's FFT frames.
    explicit Gatherer(double overlap) : overlap_{overlap} {}

    /// Compute thread.
    void add(const Spectrum& spectrum) noexcept {
        if (wanted_.load(std::memory_order_relaxed)) gather(spectrum);
    }

    // Event loop.

    void start() noexcept { wanted_ = true; }
    /// Frees all that it holds.
    void stop() noexcept;
    /// The oldest first. There is more than one only if the axis has changed.
    std::vector<Frame> take() noexcept;

private:
    void gather(const Spectrum& spectrum) noexcept;
    void merge(const Spectrum& spectrum);
    bool continues_frame(const Spectrum& spectrum) const noexcept;
    void note_timing(const Spectrum& spectrum, Frame& frame) noexcept;

    const double overlap_;
    std::atomic<bool> wanted_ = false;

    std::mutex mutex_;
    std::vector<Frame> frames_;
    std::uint32_t next_range_ = 0;  ///< Not 0 while a sweep is only partly merged.
    std::optional<std::uint64_t> next_sample_;
    std::optional<std::int64_t> last_sweep_ns_;
};

}  // namespace spectrad::web
