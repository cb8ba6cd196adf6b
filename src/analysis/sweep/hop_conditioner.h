#pragma once

#include <array>
#include <complex>
#include <span>

#include "core/sample_format.h"

namespace spectrad {

/// Makes a hop's raw samples ready for the engine: turns them into cf32, takes the
/// radio's DC offset out, and moves them onto the range's grid if the radio could not tune to it.
///
/// The offset is the mean of the hop's samples. That takes a carrier at the tuning too, whose
/// bins another hop supplies, but it keeps the offset from leaking into the rest.
class HopConditioner {
public:
    HopConditioner(SampleFormat raw, bool remove_dc) : raw_{raw}, remove_dc_{remove_dc} {}

    /// Its signals will be moved up by `shift`, in cycles per sample.
    void begin_hop(double shift) noexcept;
    /// `slot` has room for that many samples as cf32. It is only written.
    void condition(const std::byte* raw, std::size_t samples, std::byte* slot) noexcept;

private:
    /// Samples that are worked on at a time.
    static constexpr std::size_t block = 256;

    template <class Stored>
    void measure_offset(const std::byte* slot, std::size_t samples) noexcept;
    template <class Stored>
    void convert(const std::byte* raw, std::size_t samples, float* values) const noexcept;
    void shift(std::span<const float> values, std::size_t first_sample,
               float* shifted) const noexcept;

    SampleFormat raw_;
    bool remove_dc_;
    std::complex<double> offset_;  ///< In the raw format's units.
    double weight_ = 0;            ///< Of the samples that it rests on.
    std::uint64_t slots_ = 0;      ///< Of this hop, so far.
    double shift_ = 0;
    std::array<float, 2 * block> turns_{};  ///< The shift's phasor at each sample of a block.
};

}  // namespace spectrad
