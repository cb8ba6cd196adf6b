#include "dsp/down_converter.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <stdexcept>

namespace spectrad::dsp {
namespace {

/// A longer stride only makes a filter too long for the cache.
constexpr double longest_stride = 32;

const DownConversion& checked(const DownConversion& conversion) {
    const double from = conversion.input_rate_hz, to = conversion.output_rate_hz;
    const double widest = from == to ? from : widest_span_share * std::min(from, to);
    if (!(conversion.span_hz > 0 && conversion.span_hz <= widest && std::isfinite(from + to)))
        throw std::invalid_argument{"a down-converter's span must fit within both of its rates"};
    return conversion;
}

}  // namespace

DownConverter::DownConverter(const DownConversion& conversion, const Kernels& kernels)
    : outputs_per_input_{checked(conversion).output_rate_hz / conversion.input_rate_hz},
      mirrored_{conversion.quadrature == Quadrature::negated},
      mixer_{conversion.format,         conversion.input_rate_hz,
             conversion.output_rate_hz, conversion.quadrature == Quadrature::ignored,
             conversion.gain,           kernels} {
    const double to = conversion.output_rate_hz;
    double decimation = mixer_.decimation(), droop = mixer_.droop();
    double samples = static_cast<double>(mixer_.reach());
    const auto rate = [&] { return conversion.input_rate_hz / decimation; };
    const auto add_stage = [&](double stride, double span_hz) {
        stages_.emplace_back(stride, span_hz / rate(), droop, Mixer::most_output, kernels);
        samples += decimation * (static_cast<double>(stages_.back().reach()) + stride);
        decimation *= stride;
        droop = 0;
    };
    // The one steep filter runs last, at a low rate. Those before it keep all of its band clean.
    while (rate() >= 4 * to) add_stage(std::min(std::floor(rate() / (2 * to)), longest_stride), to);
    if (rate() != to) add_stage(rate() / to, conversion.span_hz);
    reach_ = static_cast<std::uint64_t>(std::ceil(samples));
    start(0, 0);
}

void DownConverter::start(std::uint64_t position, double shift_hz) noexcept {
    // It is cheaper to shift the other way and mirror the output than to mirror the input.
    mixer_.start(position, mirrored_ ? -shift_hz : shift_hz);
    std::uint64_t first = mixer_.next_output();
    for (auto& stage : stages_) {
        stage.start(first);
        first = stage.next_output();
    }
}

std::size_t DownConverter::convert(std::span<const std::byte> input,
                                   std::span<Complex> output) noexcept {
    if (output.size() < most_output(input.size() / mixer_.sample_bytes())) std::terminate();
    std::size_t written = 0;
    const auto input_of = [&](std::size_t stage) {
        return stage < stages_.size() ? stages_[stage].room() : output.data() + written;
    };
    while (!input.empty()) {
        std::size_t count = mixer_.take(input, input_of(0));
        for (std::size_t stage = 0; stage < stages_.size() && count > 0; ++stage)
            count = stages_[stage].take(count, input_of(stage + 1));
        written += count;
    }
    if (mirrored_)
        for (Complex& sample : output.first(written)) sample = std::conj(sample);
    return written;
}

std::uint64_t DownConverter::next_output() const noexcept {
    return stages_.empty() ? mixer_.next_output() : stages_.back().next_output();
}

std::size_t DownConverter::most_output(std::size_t input_samples) const noexcept {
    // The mixer may hold nearly a block from the last call, and each stage may round up.
    const auto samples = static_cast<double>(input_samples + mixer_.block());
    return static_cast<std::size_t>(samples * outputs_per_input_) + stages_.size() + 2;
}

}  // namespace spectrad::dsp
