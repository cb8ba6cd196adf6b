#pragma once

#include <array>
#include <cstddef>

namespace spectrad::detection {

/// Times a run of spectra in which a channel is on the air. Those at its two ends are only partly
/// filled, and count by their power against that of the full one beside them.
class Burst {
public:
    static constexpr std::size_t longest_edge = 6;

    /// An edge is smeared over `edge` spectra. Powers are those above the channel's noise, and
    /// `before` is that of the spectrum which was too weak to count as on the air.
    Burst(std::size_t edge, double before) : edge_{edge}, before_{before} {}

    /// Returns the time on the air that is certain from now on.
    double add(double power, double length_s);
    /// Returns the rest. `after` is like `before`.
    double end(double after);

    /// The time that add() has not yet returned.
    double pending_s() const;
    double recent_power() const;
    /// After end(): its length, in spectra.
    double spectra() const { return spectra_; }

private:
    struct Part {
        double power = 0, length_s = 0;
    };
    double strongest(std::size_t first, std::size_t end) const;

    std::size_t edge_;
    double before_, spectra_ = 0;
    std::array<Part, 2 * longest_edge + 3> parts_{};  ///< The first few, and the last few.
    std::size_t count_ = 0;
};

}  // namespace spectrad::detection
