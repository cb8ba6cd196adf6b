#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/spectra.h"

namespace spectrad {

/// Joins whole results over time, each trace by its rule: the largest, the least, or the mean of
/// all frames' power.
class SpectraSum {
public:
    /// Given a trace, it leaves the others out.
    explicit SpectraSum(std::optional<Trace> only = std::nullopt) : only_{only} {}

    bool empty() const { return sum_.ranges.empty(); }
    /// Whether those have the same axes, unit and gain as the ones so far. False if this is empty.
    bool fits(const Spectra& spectra) const;
    /// They must fit, unless this is empty.
    void add(const Spectra& spectra);
    /// The first one's, but that duration, frames and lost samples add up.
    const Heading& heading() const { return sum_; }
    /// Leaves this empty.
    Spectra take();

private:
    void begin_with(const Spectra& spectra);
    void add_energy(const Spectra& spectra);

    std::optional<Trace> only_;
    Spectra sum_;
    /// For each range, power times frames. Only once a mean has a second result.
    std::vector<std::vector<double>> energies_;
};

/// How many neighbours must be joined to leave at most `most_bins`, which is not 0.
constexpr std::uint32_t bins_to_join(std::uint32_t bins, std::uint32_t most_bins) {
    return (bins - 1) / most_bins + 1;
}

/// Each bin is the greatest of `joined` neighbours, and lies at their middle. The last may have
/// fewer. Only the axis's start, step and count of bins change.
Spectrum coarsened(const Spectrum& fine, std::uint32_t joined);

}  // namespace spectrad
