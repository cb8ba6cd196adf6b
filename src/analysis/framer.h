#pragma once

#include "analysis/counters.h"
#include "analysis/slot_ring.h"

namespace spectrad {

/// Cuts a stream into slots of whole frames, and accounts for every sample. Capture thread only.
///
/// The source reads straight into the slot. Only the tail that the next frame needs is copied, from
/// the end of one slot to the start of the next.
class Framer {
public:
    Framer(const Job& job, SlotRing& ring, Counters& counters);

    /// Between spectra. The next has that many frames, and no sample beyond them is read.
    void begin_hop(std::uint64_t frames);

    /// Takes a slot if none is held. False if there is none to be had.
    bool hold_slot(bool wait);

    /// What is free of the held slot, which must not be full. Samples that are written there count
    /// once accept() is called.
    std::span<std::byte> room() const;
    void accept(std::uint64_t samples);

    /// Counts samples that never reach a slot. A run of frames goes on over them, so close it
    /// first if this is where they went missing.
    void lose(std::uint64_t samples);
    void discard(std::uint64_t samples);

    bool full() const noexcept { return held_ == capacity_; }
    std::uint32_t frames() const noexcept;
    bool completes_spectrum() const noexcept { return frames() >= lead_; }
    /// The stream position of the slot's first sample.
    std::uint64_t first_sample() const noexcept { return counters_.position - held_; }

    /// Submits the slot's frames, and keeps the tail.
    void submit(const SlotStamp& stamp);
    /// At a gap, a retune or the end: submits what there is, closes the open spectrum, and discards
    /// the samples that fill no frame. Waits for a slot if it has to.
    void close_run(const SlotStamp& stamp);
    /// Likewise, but the spectrum stays open, and the frames after the gap complete it.
    void break_run(const SlotStamp& stamp);

private:
    void submit(const SlotStamp& stamp, bool closes);
    void discard_rest();
    void set_lead(std::uint64_t frames);

    const Job job_;
    const std::size_t width_;
    std::size_t capacity_ = 0;
    SlotRing& ring_;
    Counters& counters_;
    std::optional<SlotLease> lease_;
    std::vector<std::byte> tail_;
    std::size_t held_ = 0;     ///< Samples in the slot, or in the tail while no slot is held.
    std::size_t covered_ = 0;  ///< How many of them were in a frame that is already submitted.
    std::uint64_t whole_, lead_ = 0;  ///< The frames of a spectrum, and those that it still lacks.
    bool run_open_ = false, hopping_ = false;
};

}  // namespace spectrad
