#include "sinks/iq/clip_renderer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "dsp/notch.h"

namespace spectrad::iq {
namespace {

using dsp::Complex;

constexpr std::size_t samples_at_a_time = 16'384;
constexpr std::size_t most_annotations = 1000;

template <class Action>
void with_number_type(SampleFormat format, Action action) {
    switch (format) {
        case SampleFormat::cu8: return action(std::uint8_t{});
        case SampleFormat::cs8: return action(std::int8_t{});
        case SampleFormat::cs16: return action(std::int16_t{});
        case SampleFormat::cf32: return action(float{});
    }
}

void decode_samples(SampleFormat format, std::span<const std::byte> bytes, Complex* into) {
    const auto zero = static_cast<float>(zero_level(format));
    const auto scale = static_cast<float>(1 / full_scale(format));
    with_number_type(format, [&]<class Number>(Number) {
        std::array<Number, 2> pair{};
        for (std::size_t at = 0; at < bytes.size(); at += sizeof pair) {
            std::memcpy(pair.data(), &bytes[at], sizeof pair);
            *into++ = {(static_cast<float>(pair[0]) - zero) * scale,
                       (static_cast<float>(pair[1]) - zero) * scale};
        }
    });
}

template <class Number>
Number nearest(double value) {
    if constexpr (std::is_floating_point_v<Number>) {
        return static_cast<Number>(value);
    } else {
        constexpr double least = std::numeric_limits<Number>::min();
        constexpr double most = std::numeric_limits<Number>::max();
        // Halves go this way so that cu8 and cs8 become each other with no loss.
        constexpr double half = std::is_signed_v<Number> ? 0.499 : 0.501;
        const double above_least = (std::isnan(value) ? 0 : std::clamp(value, least, most)) - least;
        return static_cast<Number>(static_cast<int>(above_least + half) + static_cast<int>(least));
    }
}

void encode_samples(SampleFormat format, bool real, double gain, std::span<const Complex> samples,
                    std::byte* into) {
    const double scale = gain * full_scale(format), zero = zero_level(format);
    with_number_type(format, [&]<class Number>(Number) {
        const auto put = [&](float value) {
            const auto number = nearest<Number>(value * scale + zero);
            std::memcpy(into, &number, sizeof number);
            into += sizeof number;
        };
        for (const auto& sample : samples) {
            put(sample.real());
            if (!real) put(sample.imag());
        }
    });
}

std::uint64_t first_output_from(std::uint64_t position, double outputs_per_input) {
    return static_cast<std::uint64_t>(std::ceil(static_cast<double>(position) * outputs_per_input));
}

/// The place in the file of the first sample that it has from that one on.
std::uint64_t place_of(std::uint64_t stream_index, const ClipFacts& clip) {
    const auto& captures = clip.captures;
    const auto next =
        std::ranges::upper_bound(captures, stream_index, {}, &ClipFacts::Capture::stream_index);
    if (next == captures.begin()) return 0;
    return std::min(next[-1].first + (stream_index - next[-1].stream_index),
                    next == captures.end() ? clip.samples : next->first);
}

}  // namespace

dsp::DownConverter converter_for(const SampleStream& stream, double rate_hz) {
    using dsp::Quadrature;
    // Real samples hold their band both ways round, and the sign of the shift picks one.
    return dsp::DownConverter{{.format = stream.format,
                               .input_rate_hz = stream.sample_rate_hz,
                               .output_rate_hz = rate_hz,
                               .span_hz = 0.8 * std::min(stream.sample_rate_hz, rate_hz),
                               .quadrature = stream.real       ? Quadrature::ignored
                                             : stream.mirrored ? Quadrature::negated
                                                               : Quadrature::kept}};
}

double ClipRenderer::outputs_per_input(const Cut& cut) const {
    return settings_.sample_rate_hz.value_or(cut.stream.sample_rate_hz) / cut.stream.sample_rate_hz;
}

std::uint64_t ClipRenderer::most_bytes(const Cut& cut) const {
    std::uint64_t samples = 0;
    for (const auto& piece : cut.pieces) samples += piece.samples;
    samples = std::min(samples, cut.to - std::min(cut.to, cut.from));
    return (first_output_from(samples, outputs_per_input(cut)) + cut.pieces.size()) *
           settings_.type_for(cut.stream).bytes();
}

ClipFacts ClipRenderer::render(const Cut& cut, const Write& write) {
    const auto& stream = cut.stream;
    const bool resampled = settings_.sample_rate_hz.has_value();
    ClipFacts clip{.type = settings_.type_for(stream),
                   .sample_rate_hz = settings_.sample_rate_hz.value_or(stream.sample_rate_hz),
                   .center_hz = cut.center_hz,
                   .full_scale = stream.full_scale,
                   .gain = stream.gain};
    if (clip.type.real && stream.mirrored) clip.center_hz -= stream.sample_rate_hz / 2;
    // Half of a real signal's power is in the image, which resampling leaves out.
    if (resampled && stream.real) clip.full_scale /= std::sqrt(2.0);

    const auto format = settings_.format_for(stream);
    if (!resampled && format == stream.format && !stream.real && !stream.mirrored) {
        copy(cut, clip, write);
    } else {
        const bool narrower = bytes_per_sample(format) < bytes_per_sample(stream.format);
        const double gain = resampled || narrower ? gain_for(cut, clip) : 1;
        clip.full_scale *= gain;
        convert(cut, clip, [&](Samples samples) {
            output_.resize(samples.size() * clip.type.bytes());
            encode_samples(format, clip.type.real, gain, samples, output_.data());
            write(output_);
        });
    }
    if (clip.samples == 0) throw SamplesGone{"there were too few samples"};
    annotate(cut, clip);
    return clip;
}

/// Rounding would bury a weak signal, and rtl_433 overlooks one that is far under full scale in
/// any format. So the peak is brought near it, in whole decibels.
double ClipRenderer::gain_for(const Cut& cut, ClipFacts clip) {
    constexpr double wanted_peak_db = -2, most_db = 200;
    double peak_power = 0;
    convert(cut, clip, [&](Samples samples) {
        for (const auto& sample : samples) {
            const double i = sample.real(), q = sample.imag(), power = i * i + q * q;
            if (power > peak_power && std::isfinite(power)) peak_power = power;
        }
    });
    if (peak_power == 0) return 1;
    const double db = std::floor(wanted_peak_db - 10 * std::log10(peak_power));
    return std::pow(10, std::clamp(db, -most_db, most_db) / 20);
}

void ClipRenderer::read(const Cut& cut, const SampleHistory::Piece& piece, const Write& take) {
    const auto size = bytes_per_sample(cut.stream.format);
    const auto step = static_cast<std::uint64_t>(
        std::ceil(samples_at_a_time / std::max(outputs_per_input(cut), 1.0)));
    for (std::uint64_t done = 0; done < piece.samples; done += step) {
        input_.resize(static_cast<std::size_t>(std::min(step, piece.samples - done)) * size);
        if (!history_.read(piece.offset + done * size, input_))
            throw SamplesGone{"the disk or the processor is too slow for it"};
        take(input_);
    }
}

void ClipRenderer::copy(const Cut& cut, ClipFacts& clip, const Write& write) {
    for (const auto& piece : cut.pieces) {
        clip.captures.push_back({clip.samples, piece.position, piece.time_ns});
        read(cut, piece, write);
        clip.samples += piece.samples;
    }
}

void ClipRenderer::convert(const Cut& cut, ClipFacts& clip, const Take& take) {
    settings_.sample_rate_hz ? resample(cut, clip, take) : decode(cut, clip, take);
}

/// SigMF cannot say that a band is the wrong way round, so it is turned without changing a value:
/// by swapping I and Q, or by negating every other real sample.
void ClipRenderer::decode(const Cut& cut, ClipFacts& clip, const Take& take) {
    const auto& stream = cut.stream;
    bool odd = false;
    copy(cut, clip, [&](std::span<const std::byte> bytes) {
        samples_.resize(bytes.size() / bytes_per_sample(stream.format));
        decode_samples(stream.format, bytes, samples_.data());
        if (stream.mirrored)
            for (auto& sample : samples_)
                sample = !stream.real               ? Complex{sample.imag(), sample.real()}
                         : std::exchange(odd, !odd) ? -sample
                                                    : sample;
        take(samples_);
    });
}

void ClipRenderer::resample(const Cut& cut, ClipFacts& clip, const Take& take) {
    if (!converter_ || converted_stream_ != cut.stream) {
        converter_.emplace(converter_for(cut.stream, clip.sample_rate_hz));
        converted_stream_ = cut.stream;
    }
    auto& converter = *converter_;
    const double ratio = outputs_per_input(cut);
    const auto wanted_from = first_output_from(cut.from, ratio);
    const auto wanted_to = first_output_from(cut.to, ratio);
    for (const auto& piece : cut.pieces) {
        const double shift_hz = cut.center_hz - cut.stream.center_hz;
        converter.start(piece.position, shift_hz);
        // The spike would drown a weak signal for a decoder that looks at the envelope.
        std::optional<dsp::Notch> notch;
        if (cut.stream.unwanted_dc && std::abs(shift_hz) < 0.6 * clip.sample_rate_hz)
            notch.emplace(-shift_hz / clip.sample_rate_hz, std::max(clip.sample_rate_hz, 1000.0));
        const auto first = std::max(converter.next_output(), wanted_from);
        const double late_s =
            (static_cast<double>(first) / ratio - static_cast<double>(piece.position)) /
            cut.stream.sample_rate_hz;
        const ClipFacts::Capture capture{clip.samples, first,
                                         piece.time_ns + std::llround(late_s * 1e9)};
        read(cut, piece, [&](std::span<const std::byte> bytes) {
            samples_.resize(
                converter.most_output(bytes.size() / bytes_per_sample(cut.stream.format)));
            const auto start = converter.next_output();
            const auto from = std::max(start, first);
            const auto to = std::min(start + converter.convert(bytes, samples_), wanted_to);
            if (from >= to) return;
            const auto made = std::span{samples_}.subspan(static_cast<std::size_t>(from - start),
                                                          static_cast<std::size_t>(to - from));
            if (notch) notch->apply(made);
            take(made);
            clip.samples += to - from;
        });
        if (clip.samples > capture.first) clip.captures.push_back(capture);
    }
}

void ClipRenderer::annotate(const Cut& cut, ClipFacts& clip) const {
    const double ratio = outputs_per_input(cut);
    const double band_low_hz = clip.center_hz - (clip.type.real ? 0 : clip.sample_rate_hz / 2);
    const double band_high_hz = clip.center_hz + clip.sample_rate_hz / 2;
    for (const auto& [event, end, alarm] : cut.signals) {
        const double low_hz = std::max(event.center_hz - event.bandwidth_hz / 2, band_low_hz);
        const double high_hz = std::min(event.center_hz + event.bandwidth_hz / 2, band_high_hz);
        const auto first = place_of(first_output_from(event.first_sample, ratio), clip);
        const auto last = place_of(first_output_from(std::min(end, cut.to), ratio), clip);
        if (low_hz >= high_hz || first >= last) continue;
        clip.signals.push_back(
            {event.id, first, last - first, low_hz, high_hz, event.peak_db, end > cut.to, alarm});
    }
    if (clip.signals.size() <= most_annotations) return;
    std::ranges::stable_sort(clip.signals, std::greater{}, &ClipFacts::Signal::peak_db);
    clip.signals.resize(most_annotations);
}

}  // namespace spectrad::iq
