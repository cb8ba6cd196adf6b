#pragma once

#include "analysis/counters.h"

namespace spectrad {

/// Notices that a pipeline which is running has no spectra to show for it.
class FlowWatch {
public:
    enum class Flow {
        sound,
        withheld,  ///< Spectra are made, but none is fit to publish.
        starved,   ///< Next to no samples come, though enough to keep the source from a stall.
    };

    /// Call now and then. `due_hz` is the rate at which samples are due, or 0 if they may wait.
    Flow look(const Counters& counters, bool running, double due_hz, std::int64_t now_ns) noexcept {
        const std::uint64_t spectra = counters.spectra, lost = counters.lost;
        const std::uint64_t received = counters.position - lost;
        if (!running || spectra != spectra_ || sound_ns_ == 0) {
            spectra_ = spectra;
            withheld_ = counters.withheld;
            received_ = received;
            sound_ns_ = fed_ns_ = now_ns;
        }
        // A hundredth of what is due, while a slow sweep or a long average gets it all.
        const double least = 0.01 * due_hz * patience_ns / 1e9;
        if (due_hz == 0 ||
            static_cast<double>(received) >= static_cast<double>(received_) + least) {
            received_ = received;
            fed_ns_ = now_ns;
        }
        if (now_ns - fed_ns_ > patience_ns) return Flow::starved;
        const bool withheld = counters.withheld != withheld_ && now_ns - sound_ns_ > patience_ns;
        return withheld ? Flow::withheld : Flow::sound;
    }

private:
    /// A little longer than it takes a silent source to count as stalled.
    static constexpr std::int64_t patience_ns = 2'700'000'000;

    std::uint64_t spectra_ = 0, withheld_ = 0, received_ = 0;
    std::int64_t sound_ns_ = 0, fed_ns_ = 0;
};

}  // namespace spectrad
