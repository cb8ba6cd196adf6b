#pragma once

#include "core/clock.h"
#include "core/spectra.h"

namespace spectrad::web {

/// The levels of one range of frequencies, at full resolution.
class Band {
public:
    Band(const Axis& axis, std::span<const float> values);

    /// Keeps the greater of each level.
    void merge(std::span<const float> values) noexcept;
    /// Once nothing more is merged: makes greatest() cheap, however many bins it spans.
    void summarise();

    bool fits(const Axis& axis) const noexcept;
    std::size_t bins() const noexcept { return values_.size(); }
    /// Of the bins from `first` up to `end`, of which there is at least one.
    float greatest(std::size_t first, std::size_t end) const noexcept;
    std::size_t bin_of_greatest(std::size_t first, std::size_t end) const noexcept;

    double start_hz, step_hz, rbw_hz;
    std::string unit;

private:
    std::vector<float> values_;
    std::vector<float> blocks_;  ///< The greatest of each run of `block_bins` values.
};

/// One trace of one or more successive spectra, or whole sweeps, merged by maximum.
struct Frame {
    std::vector<Band> bands;
    std::int64_t time_ns = 0;    ///< Of the first spectrum.
    std::uint64_t sequence = 0;  ///< Likewise.
    std::uint64_t spectra = 0;   ///< How many sequence numbers it covers.
    bool swept = false;
    bool follows_gap = false;  ///< Some samples before it, or in it, are in no spectrum.
    double period_s = 0;       ///< How long one spectrum or sweep takes.
    SteadyClock::time_point begun = SteadyClock::now();

    std::size_t bytes() const noexcept;
};

}  // namespace spectrad::web
