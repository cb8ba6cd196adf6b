#pragma once

#include <vector>

#include "core/spectra.h"

namespace spectrad {

/// How the FFT's bins map to ascending frequency.
enum class BinOrder {
    centred,
    mirrored,            ///< Exchanging I and Q does no more to a power spectrum than mirror it.
    one_sided,           ///< For a real signal: negative frequencies are folded onto positive ones.
    one_sided_reversed,  ///< Likewise, with DC last.
};

constexpr std::uint32_t bin_count(BinOrder order, std::uint32_t fft_size) {
    return order == BinOrder::centred || order == BinOrder::mirrored ? fft_size : fft_size / 2 + 1;
}

/// Summed power of some frames, DC first. `max` and `min` are empty where they are not wanted.
struct PowerSums {
    std::uint64_t frames;
    std::span<const float> sum, max, min;
};

/// Joins the parts of one spectrum after another, and turns each into decibels.
class Averager {
public:
    struct Settings {
        std::uint32_t fft_size;
        bool with_max, with_min;
        BinOrder order;
        double offset_db;  ///< Added to every value.
    };

    explicit Averager(const Settings& settings);
    static std::uint64_t memory_bytes(const Settings& settings);

    /// Frames in the open spectrum.
    std::uint64_t frames() const noexcept { return frames_; }

    void add(const PowerSums& part) noexcept;

    /// Closes the open spectrum, which must have frames. False if NaN or infinity spoiled it.
    [[nodiscard]] bool finish() noexcept;
    /// The same as add() and finish(), but quicker for a spectrum that comes in one part.
    [[nodiscard]] bool finish_with(const PowerSums& last) noexcept;

    /// A trace of the spectrum last finished, in ascending frequency.
    std::span<float> values(Trace trace) noexcept {
        return values_[static_cast<std::size_t>(trace)];
    }
    /// Gives all of those for as much other memory, which saves a copy.
    void trade_values(Trace trace, std::vector<float>& other) noexcept {
        values_[static_cast<std::size_t>(trace)].swap(other);
    }

private:
    bool convert(const PowerSums& whole) noexcept;
    bool convert(Trace trace, std::span<const float> powers, double offset_db) noexcept;

    Settings settings_;
    std::uint64_t frames_ = 0;
    std::vector<double> sum_;
    std::vector<float> mean_, max_, min_;
    std::array<std::vector<float>, trace_names.size()> values_;
};

}  // namespace spectrad
