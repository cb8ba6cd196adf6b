#include "analysis/dc_remover.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "analysis/piece_sums.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

/// The time constant, in frames' lengths.
constexpr double frames_to_follow = 32;
/// How many times the usual distance from the offset is still sane.
constexpr double wild_leeway = 16;
/// So many bytes add up within 16 bits.
constexpr std::uint32_t longest_dc_piece = 256;

template <class Stored>
using SumOf = std::conditional_t<
    std::is_floating_point_v<Stored>, float,
    std::conditional_t<(sizeof(Stored) > 1), std::int32_t,
                       std::conditional_t<std::is_signed_v<Stored>, std::int16_t, std::uint16_t>>>;

template <class Stored>
Stored number_at(const std::byte* from, std::size_t index) {
    Stored value;
    std::memcpy(&value, from + index * sizeof value, sizeof value);
    return value;
}

double size_of(std::complex<double> value) {
    return std::abs(value.real()) + std::abs(value.imag());
}

struct Spread {
    std::complex<double> middle;
    double usual_distance = 0;
};

/// The middle of some of `count` values, and their distance from it, which no wild ones move.
Spread spread_of(std::size_t count, std::size_t most_picks, auto value_at) {
    std::array<std::complex<double>, 255> picks;
    std::size_t picked = 0;
    // Steps of the golden ratio keep in step with no tone.
    for (std::uint32_t n = 0; n < std::min(most_picks, picks.size()); ++n) {
        const std::uint32_t turn = n * 0x9e3779b9U;
        const auto value = value_at(std::uint64_t{turn} * count >> 32);
        if (std::isfinite(size_of(value))) picks[picked++] = value;
    }
    if (picked == 0) return {};
    const auto quantile = [&](std::size_t quarters, auto of) {
        const auto some = std::span{picks}.first(picked);
        const auto nth = some.begin() + static_cast<std::ptrdiff_t>(picked * quarters / 4);
        std::ranges::nth_element(some, nth, {}, of);
        return of(*nth);
    };
    const std::complex middle{quantile(2, [](auto value) { return value.real(); }),
                              quantile(2, [](auto value) { return value.imag(); })};
    return {middle, quantile(3, [&](auto value) { return size_of(value - middle); })};
}

}  // namespace

DcRemover::DcRemover(const Job& job, bool rough)
    : job_{job},
      rough_{rough},
      piece_{std::min(job.size / 16, rough ? longest_dc_piece : PieceSums::most_samples)},
      measured_piece_{rough ? piece_ : std::clamp(job.size / 4096, 1U, longest_dc_piece)},
      block_pieces_{std::max(job.size, 256U) / piece_},
      zero_{zero_level(job.format)},
      per_sample_{1.0 / piece_},
      following_{piece_ / (frames_to_follow * job.size)},
      smoothing_{2.0 * piece_ / job.size},
      offsets_(job.slot_frames),
      earlier_offsets_(job.slot_frames) {}

std::uint32_t DcRemover::frames_to_measure(const Job& job) {
    // Four frames' lengths, as far as a slot should be made to hold them.
    const std::uint32_t samples = std::min(4 * job.size, 2 * largest_fft_size);
    return std::min((samples - job.size) / job.hop + 1, 25U);
}

std::span<const Offset> DcRemover::find(const std::byte* samples, std::uint32_t frames,
                                        std::uint32_t stream) noexcept {
    if (frames == 0) return {};
    offsets_.swap(earlier_offsets_);
    const auto offsets = std::span{offsets_}.first(frames);
    with_stored_type(job_.format, [&]<class Stored>(Stored) {
        std::size_t done = job_.size - job_.hop;
        if (std::exchange(stream_, stream) != stream) {
            measure<Stored>(samples, job_.samples_in(std::min(frames, frames_to_measure(job_))));
            done = 0;
        }
        std::size_t end = job_.size;
        for (Offset& offset : offsets) {
            take_in<Stored>(samples, std::exchange(done, end), end);
            offset = as_offset();
            end += job_.hop;
        }
    });
    return offsets;
}

template <class Stored>
DcRemover::Complex DcRemover::sum_of(const std::byte* samples, std::size_t first,
                                     std::size_t count) const noexcept {
    using Sum = SumOf<Stored>;
    const auto* const from = samples + first * 2 * sizeof(Stored);
    Sum i = 0, q = 0;
    for (std::size_t n = 0; n < count; ++n) {
        i = static_cast<Sum>(i + number_at<Stored>(from, 2 * n));
        q = static_cast<Sum>(q + number_at<Stored>(from, 2 * n + 1));
    }
    return Complex(i, q);
}

/// A tapered mean, which a strong tone a few bins away does not pull.
template <class Stored>
void DcRemover::measure(const std::byte* samples, std::size_t count) noexcept {
    const std::size_t pieces = count / measured_piece_;
    const double share = 1.0 / measured_piece_, step = 1 / static_cast<double>(pieces);
    const auto mean_of = [&](std::size_t piece) {
        return sum_of<Stored>(samples, piece * measured_piece_, measured_piece_) * share -
               Complex{zero_, zero_};
    };
    const auto [middle, usual_distance] = spread_of(pieces, (pieces / 4) | 15, mean_of);
    offset_ = middle;
    expect(usual_distance, measured_piece_);

    Complex sum;
    double total = 0;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
        const auto mean = mean_of(piece);
        if (!(size_of(mean - middle) <= sane_)) continue;
        const double along = (static_cast<double>(piece) + 0.5) * step;
        const double taper = along * (1 - along), weight = taper * taper * taper;
        sum += weight * mean;
        total += weight;
    }
    smoothed_ = offset_ = total > 0 ? sum / total : middle;
    open_sum_ = open_moment_ = {};
    last_moment_ = rough_ ? 0 : NAN;  // So the first piece, which has no rising half, is left out.
    open_samples_ = 0;
}

template <class Stored>
void DcRemover::take_in(const std::byte* samples, std::size_t first, std::size_t end) noexcept {
    while (first < end) {
        const auto count = std::min<std::size_t>(piece_ - open_samples_, end - first);
        if (rough_) {
            open_sum_ += sum_of<Stored>(samples, first, count);
        } else {
            const auto [sum, moment] = PieceSums::of<Stored>(samples + first * 2 * sizeof(Stored),
                                                             static_cast<std::uint32_t>(count));
            open_sum_ += sum;
            open_moment_ += moment + sum * static_cast<double>(open_samples_);
        }
        first += count;
        open_samples_ += static_cast<std::uint32_t>(count);
        if (open_samples_ < piece_) return;
        const auto mean = open_sum_ * per_sample_ - Complex{zero_, zero_};
        // Beside a huge float the others are rounded away, though it may itself have no weight.
        if (std::is_floating_point_v<Stored> && size_of(mean - offset_) > 1000 * sane_) {
            follow(mean);
            last_moment_ = NAN;
        } else {
            follow(mean + (last_moment_ - open_moment_) * (per_sample_ * per_sample_));
            last_moment_ = open_moment_;
        }
        open_sum_ = open_moment_ = {};
        open_samples_ = 0;
    }
}

/// Every tone leaves a ripple in the offset, and a frame that took the ripple for a constant would
/// show it at DC. Smoothing takes it out, and delays the offset to the middle of the frame.
void DcRemover::follow(Complex mean) noexcept {
    const auto away = mean - offset_;
    if (const double distance = size_of(away); distance <= sane_) {
        offset_ += following_ * away;
        block_.distance += distance;
        block_.size += size_of(mean);
        block_.sum += mean;
    } else {
        block_.wild += std::isfinite(distance);
    }
    smoothed_ += smoothing_ * (offset_ - smoothed_);
    if (++block_.pieces == block_pieces_) end_block();
}

/// A weak signal in whole numbers is mostly one value, and the next ones are not wild.
void DcRemover::expect(double usual_distance, std::uint32_t samples_in_mean) noexcept {
    const double least = job_.format == SampleFormat::cf32 ? 1e-12 + size_of(offset_) / 1000 : 1;
    sane_ = wild_leeway * std::max(usual_distance, least / std::sqrt(samples_in_mean));
    block_ = {};
}

/// What stays wild becomes the usual, block by block. When that is over, the offset that it has
/// left is larger than the means themselves, and would be long in dying away.
void DcRemover::end_block() noexcept {
    const double pieces = block_.pieces, wild = block_.wild;
    if (wild == 0 && block_.size > 0 && size_of(offset_) * pieces > 2 * block_.size) {
        smoothed_ = offset_ = block_.sum / pieces;
        expect(block_.size / pieces, piece_);
    } else if (block_.distance + wild > 0) {
        expect((block_.distance + wild * sane_) / pieces, piece_);
    } else {
        block_ = {};
    }
}

Offset DcRemover::as_offset() const noexcept {
    const auto rounded = [&](double value) {
        if (job_.format != SampleFormat::cu8) return static_cast<float>(value);
        return static_cast<float>(static_cast<std::int32_t>(value * 0x1p15)) * 0x1p-15F;
    };
    return {rounded(smoothed_.real()), rounded(smoothed_.imag())};
}

}  // namespace spectrad
