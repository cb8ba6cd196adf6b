#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/gain.h"
#include "core/sample_format.h"

namespace spectrad {

/// What a pipeline's samples are. They are the source's own, or a zoom's.
struct SampleStream {
    SampleFormat format = SampleFormat::cu8;
    /// The level of a full-scale sample, once scaled as its format says.
    double full_scale = 1;
    bool real = false;  ///< The signal is in I, and Q is zero.
    /// What is above the centre in them is below it at the antenna: `swap_iq` or `inverted`.
    bool mirrored = false;
    bool unwanted_dc = false;  ///< They have the offset that `remove_dc` keeps from the spectra.
    double sample_rate_hz = 0;
    double center_hz = 0;      ///< The antenna's frequency that is at 0 Hz in them.
    std::optional<Gain> gain;  ///< None where it is not known.

    bool operator==(const SampleStream&) const = default;
};

inline constexpr std::size_t largest_sample_block_bytes = 256 << 10;

/// Samples that follow one another. The bytes are lent for one call.
struct SampleBlock {
    SampleStream stream;
    std::span<const std::byte> bytes;
    std::uint64_t position = 0;  ///< Of the first, counted as a spectrum's `first_sample` is.
    std::int64_t time_ns = 0;    ///< Likewise, in UTC.
    /// They are the first, or follow a gap, a retune or any other change of `stream`.
    bool begins_run = false;
    bool rate_trusted = true;  ///< False if they come at another rate than they should.

    std::size_t samples() const { return bytes.size() / bytes_per_sample(stream.format); }
};

}  // namespace spectrad
