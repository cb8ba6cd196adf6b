#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "engine/job.h"

namespace spectrad {

/// Finds the radio's DC offset in each frame, for the engine to take off: a notch a hundredth of a
/// bin wide. It only reads the samples, each once and in order.
///
/// The offset is a one-pole filter of the means of short pieces. Each mean has triangular weights
/// over two pieces, or a tone near a multiple of the pieces' rate would fold to DC. Left to find it
/// by itself the filter would show the spike for hundreds of frames, so it starts from a measure of
/// the first few.
///
/// A wild sample must spoil only its own frames. Samples may be in any unit, so a piece counts as
/// wild by how far it stands out from those before it, and is then kept from the offset.
class DcRemover {
public:
    /// A sweep publishes no bin near DC and starts often, so a `rough` measure does for it.
    DcRemover(const Job& job, bool rough);

    /// A first batch with this many frames gives the same result as any longer one.
    static std::uint32_t frames_to_measure(const Job& job);

    /// An offset for each frame of the next batch, which last until the next call but one. It
    /// starts afresh when `stream` changes.
    std::span<const Offset> find(const std::byte* samples, std::uint32_t frames,
                                 std::uint32_t stream) noexcept;

private:
    using Complex = std::complex<double>;

    /// Sums over the sane pieces of about a frame.
    struct Block {
        std::uint32_t pieces = 0, wild = 0;
        double distance = 0;  ///< From the offset.
        double size = 0;      ///< From the format's zero.
        Complex sum;
    };

    template <class Stored>
    Complex sum_of(const std::byte* samples, std::size_t first, std::size_t count) const noexcept;
    template <class Stored>
    void measure(const std::byte* samples, std::size_t count) noexcept;
    template <class Stored>
    void take_in(const std::byte* samples, std::size_t first, std::size_t end) noexcept;
    void follow(Complex mean) noexcept;
    void expect(double usual_distance, std::uint32_t samples_in_mean) noexcept;
    void end_block() noexcept;
    Offset as_offset() const noexcept;

    Job job_;
    bool rough_;
    std::uint32_t piece_, measured_piece_, block_pieces_;
    double zero_, per_sample_, following_, smoothing_;
    std::optional<std::uint32_t> stream_;
    std::vector<Offset> offsets_, earlier_offsets_;
    /// Of the piece that a frame ended in. In the moment, each sample counts by its index there.
    Complex open_sum_, open_moment_, last_moment_;
    std::uint32_t open_samples_ = 0;
    Complex offset_, smoothed_;  ///< In the format's steps.
    double sane_ = 0;            ///< How far from the offset a mean may be.
    Block block_;
};

}  // namespace spectrad
