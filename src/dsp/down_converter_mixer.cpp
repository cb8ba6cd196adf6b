#include "dsp/down_converter_mixer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/copy.h"

namespace spectrad::dsp {
namespace {

/// At this many times the band's width, the spline keeps what folds onto its edge below -94 dB.
constexpr double spline_oversampling = 8;
/// A shorter block's sums cost more than a filter of its own; a longer one's table crowds the
/// cache.
constexpr unsigned shortest_block = 16, longest_block = 256;
constexpr unsigned mixing_block = 64;
/// The outputs that a block leaves unfinished.
constexpr std::size_t open_sums = spline_pieces - 1;

unsigned spline_block(double rate_hz, double band_hz) {
    const double most = std::min<double>(rate_hz / (spline_oversampling * band_hz), longest_block);
    return static_cast<unsigned>(most / lane_count) * unsigned{lane_count};
}

/// The weights of a sample `u` of the way through block b, in outputs b - 1 to b + 2.
std::array<double, spline_pieces> spline_weights(double u) {
    const auto outer = [](double x) { return x * x * x / 6; };
    const auto inner = [](double x) { return 2.0 / 3 - x * x * (1 - x / 2); };
    return {outer(1 - u), inner(u), inner(1 - u), outer(u)};
}

}  // namespace

Mixer::Mixer(SampleFormat format, double rate_hz, double band_hz, bool real, double gain,
             const Kernels& kernels)
    : rate_hz_{rate_hz},
      scale_{gain / full_scale(format)},
      sample_bytes_{bytes_per_sample(format)},
      kernels_{kernels.mixer(format, real)},
      decimates_{spline_block(rate_hz, band_hz) >= shortest_block},
      block_{decimates_ ? spline_block(rate_hz, band_hz) : mixing_block},
      table_(block_ / lane_count * mixer_row),
      part_block_(block_ * sample_bytes_),
      sums_(most_output + open_sums) {
    for (unsigned n = 0; n < block_; ++n) {
        const auto weights = spline_weights(static_cast<double>(n) / block_);
        for (std::size_t piece = 0; piece < spline_pieces; ++piece)
            entry(n, 2 + piece) = static_cast<float>(weights[piece] / block_);
    }
}

float& Mixer::entry(std::size_t sample, std::size_t column) noexcept {
    return table_[sample / lane_count * mixer_row + column * lane_count + sample % lane_count];
}

std::complex<double> Mixer::phasor_at(std::uint64_t position) const noexcept {
    const double turns = static_cast<double>(position * phase_step_) * 0x1p-64;
    return std::polar(1.0, -2 * std::numbers::pi * turns);
}

void Mixer::start(std::uint64_t position, double shift_hz) noexcept {
    const double turns = std::remainder(shift_hz, rate_hz_) / rate_hz_;
    phase_step_ = 2 * static_cast<std::uint64_t>(static_cast<std::int64_t>(turns * 0x1p63));
    for (unsigned n = 0; n < block_; ++n) {
        const Complex phasor{scale_ * phasor_at(n)};
        entry(n, 0) = phasor.real();
        entry(n, 1) = phasor.imag();
    }
    for (std::uint64_t n = 0; n < blocks_in_round; ++n)
        block_turns_[n] = Complex{phasor_at(n * block_)};

    next_block_ = (position + block_ - 1) / block_;
    round_turn_ = Complex{phasor_at((next_block_ - next_block_ % blocks_in_round) * block_)};
    bytes_to_skip_ = static_cast<std::size_t>(next_block_ * block_ - position) * sample_bytes_;
    part_bytes_ = 0;
    unsettled_ = decimates_ ? open_sums : 0;
}

std::uint64_t Mixer::next_output() const noexcept {
    return decimates_ ? next_block_ + unsettled_ - 1 : next_block_ * block_;
}

Complex Mixer::next_turn() noexcept {
    const auto place = static_cast<std::size_t>(next_block_ % blocks_in_round);
    if (place == 0) round_turn_ = Complex{phasor_at(next_block_ * block_)};
    ++next_block_;
    return round_turn_ * block_turns_[place];
}

std::size_t Mixer::run(const std::byte* blocks, std::size_t count, Complex* output) noexcept {
    const auto kernel = decimates_ ? kernels_.fold : kernels_.mix;
    const std::size_t stride = block_ / decimation();
    Complex* const results = decimates_ ? sums_.data() : output;
    if (decimates_) std::fill_n(results + open_sums, count, Complex{});
    for (std::size_t n = 0; n < count; ++n)
        kernel(blocks + n * part_block_.size(), table_, next_turn(), results + n * stride);
    if (!decimates_) return count * block_;

    const std::size_t dropped = std::min(unsettled_, count);
    unsettled_ -= dropped;
    std::copy(results + dropped, results + count, output);
    std::copy(results + count, results + count + open_sums, results);
    return count - dropped;
}

std::size_t Mixer::take(std::span<const std::byte>& input, Complex* output) noexcept {
    const auto cut = [&input](std::size_t most) {
        const auto front = input.first(std::min(most, input.size()));
        input = input.subspan(front.size());
        return front;
    };
    bytes_to_skip_ -= cut(bytes_to_skip_).size();

    const std::size_t block_bytes = part_block_.size();
    if (part_bytes_ == 0 && input.size() >= block_bytes) {
        const auto count =
            std::min(input.size() / block_bytes, most_output * decimation() / block_);
        return run(cut(count * block_bytes).data(), count, output);
    }
    const auto part = cut(block_bytes - part_bytes_);
    copy_all(part, part_block_.data() + part_bytes_);
    part_bytes_ = (part_bytes_ + part.size()) % block_bytes;
    return part_bytes_ == 0 && !part.empty() ? run(part_block_.data(), 1, output) : 0;
}

}  // namespace spectrad::dsp
