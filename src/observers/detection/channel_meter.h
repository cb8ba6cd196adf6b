#pragma once

#include <array>

#include "core/spectra.h"
#include "core/status.h"
#include "observers/detection/bins.h"
#include "observers/detection/settings.h"

namespace spectrad::detection {

/// The power in a named channel, and the share of time that it has a signal.
class ChannelMeter {
public:
    /// Whether all of the span is on the axis.
    static bool fits(const FrequencyRange& span, const Axis& axis);

    ChannelMeter(const FrequencyRange& span, const Axis& axis, double window_s);

    /// Tells it of a signal in the spectrum that is about to be added.
    void note_signal(Bins core);
    void add(std::span<const float> db, double length_s);

    /// Over the last whole second of spectra, or all that there have been in the first.
    std::optional<double> power_db() const;
    std::optional<double> occupancy() const;

private:
    struct Share {
        double part = 0, whole = 0;
    };
    static constexpr std::size_t slices = 60;

    double power_in(std::span<const float> db) const;
    void add_occupancy(bool busy, double length_s);

    Bins bins_, middle_half_;
    double first_outside_ = 0, last_outside_ = 0;  ///< The shares of the two outer bins.
    double scale_, slice_s_;
    bool busy_ = false;
    Share power_, last_power_;
    std::array<Share, slices> window_{};
    Share filling_, filled_;  ///< The newest slice, and the sum of `window_`.
    std::size_t oldest_ = 0;
};

}  // namespace spectrad::detection
