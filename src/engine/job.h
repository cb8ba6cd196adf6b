#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "core/sample_format.h"
#include "core/window.h"

namespace spectrad {

inline constexpr std::uint32_t smallest_fft_size = 16;
inline constexpr std::uint32_t largest_fft_size = 1'048'576;

/// What an engine computes. It is fixed for the engine's life.
struct Job {
    SampleFormat format = SampleFormat::cu8;
    std::uint32_t size = 2048;
    std::uint32_t hop = 2048;  ///< Samples from the start of one frame to the next; 1 to `size`.
    Window window;
    bool with_max = false;
    bool with_min = false;
    std::uint64_t average = 1;  ///< Frames in a whole spectrum.
    bool real = false;          ///< Q is stored as 0 in every sample, so the format is not cu8.
    bool with_offsets = false;  ///< Batches may have `offsets`.
    bool with_shift = false;    ///< Batches may have `shift_bins`.

    std::uint32_t slot_count = 3;
    std::uint32_t slot_frames = 64;  ///< The most frames in one batch.
    /// No slot may be shorter. Two slots of two frames can keep a board's four cores at work.
    std::uint32_t fewest_slot_frames = 2;
    /// The pace at which samples arrive, or 0 where they come as fast as they are taken.
    double paced_rate_hz = 0;
    /// The thread that collects batches also fills the slots, between one batch and the next.
    bool read_in_turn = false;
    /// Set by an engine whose results are dear to read: a batch should end where a spectrum does,
    /// so that no spectrum comes back in more parts than it must.
    bool prefers_whole_spectra = false;

    bool operator==(const Job&) const = default;

    /// The samples that `frames` consecutive frames cover.
    std::size_t samples_in(std::uint32_t frames) const {
        return frames == 0 ? 0 : std::size_t{frames - 1} * hop + size;
    }
    std::size_t slot_bytes() const { return samples_in(slot_frames) * bytes_per_sample(format); }
};

/// A constant, in the steps of a format and from its zero level. For cu8 it is a multiple of 2^-15,
/// so that a float holds its sum with that level, and every engine leaves the same remainder.
struct Offset {
    float i = 0, q = 0;
};

/// The frames in one slot. Frame k starts at sample k * hop of the slot.
struct Batch {
    std::uint32_t frames = 0;  ///< May be 0, when the batch only closes a spectrum.
    /// The frames that the open spectrum still lacks, from 1 to the job's `average`.
    std::uint64_t lead = 1;
    /// The stream ends or breaks after this batch, which closes the open spectrum early.
    bool closes = false;
    /// Asks a GPU engine for this frame as a partial of its own, so that it can be checked.
    std::optional<std::uint32_t> frame_apart;
    /// The rate of a live source that has filled more than half of the slots; else 0.
    double behind_rate_hz = 0;
    /// What to take off the samples of each frame, if anything. It lasts until the batch is
    /// collected.
    std::span<const Offset> offsets;
    /// Then each frame's signals are moved up by so much, from -0.5 to 0.5.
    float shift_bins = 0;

    Offset offset_of(std::size_t frame) const {
        return offsets.empty() ? Offset{} : offsets[frame];
    }
};

/// The part of a batch that lies in one spectrum.
struct Run {
    std::uint32_t first_frame;
    std::uint32_t frames;
    bool ends_spectrum;
};

/// Calls `visit(Run)` for each spectrum that the batch has frames of, in order.
template <class Visit>
void for_each_run(const Batch& batch, std::uint64_t average, Visit&& visit) {
    std::uint64_t lacking = batch.lead;
    for (std::uint32_t first = 0; first < batch.frames; lacking = average) {
        const auto frames =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(lacking, batch.frames - first));
        const bool last = first + frames == batch.frames;
        visit(Run{first, frames, frames == lacking || (last && batch.closes)});
        first += frames;
    }
}

}  // namespace spectrad
