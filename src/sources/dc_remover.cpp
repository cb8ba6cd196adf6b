#include "sources/dc_remover.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include "core/clock.h"
#include "sources/source_filter.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

/// A one-pole high-pass filter. Left to find the offset by itself it would show the spike for
/// hundreds of frames, so each stream's first samples are held back and measured first.
class DcRemover final : public SourceFilter {
public:
    DcRemover(std::unique_ptr<Source> inner, std::uint32_t fft_size)
        : SourceFilter{std::move(inner)},
          follow_{1.0 / (32.0 * fft_size)},
          to_measure_{std::min<std::size_t>(std::size_t{4} * fft_size, 1 << 21)},
          capacity_{std::max<std::size_t>(to_measure_, 16'384)},
          raw_(capacity_ * bytes_per_sample(SampleFormat::cf32)) {
        begin_stream();
    }

    const StreamInfo& info() const noexcept override { return info_; }

    void open() override {
        inner_->open();
        begin_stream();
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        if (given_ == held_) given_ = held_ = 0;
        if (!measured_ || held_ == 0) {
            const auto result = postponed_ ? *std::exchange(postponed_, {}) : take_in(timeout);
            if (held_ == 0) {
                if (result.status == ReadStatus::changed) begin_stream();
                return result;
            }
            // The samples before a gap or the end come first.
            if (result.status != ReadStatus::ok && result.status != ReadStatus::timeout)
                postponed_ = result;
            if (!measured_ && !postponed_ && worth_waiting()) return {ReadStatus::timeout};
            if (!measured_) measure();
        }
        const auto count = std::min(held_ - given_, into.size() / bytes_per_sample(info_.format));
        filter(into.data(), count);
        return {ReadStatus::ok, count};
    }

private:
    void begin_stream() {
        info_ = inner_->info();
        raw_format_ = std::exchange(info_.format, SampleFormat::cf32);
        measured_ = false;
        given_ = held_ = 0;
        postponed_.reset();
    }

    ReadResult take_in(std::chrono::milliseconds timeout) {
        const auto width = bytes_per_sample(raw_format_);
        const auto result = inner_->read(
            std::span{raw_}.subspan(held_ * width, (capacity_ - held_) * width), timeout);
        if (result.status != ReadStatus::ok) return result;
        last_arrival_ = SteadyClock::now();
        held_ += result.samples;
        return result;
    }

    /// Four frames give a good measure, but not at the price of a source that has paused: it could
    /// be closed as stalled, and the held samples would never be counted.
    bool worth_waiting() const {
        return held_ < to_measure_ && SteadyClock::now() - last_arrival_ < std::chrono::seconds{1};
    }

    /// Calls `visit(index, value)` for the next `count` held samples, in the format's own units.
    template <class Visit>
    void each_held(std::size_t count, Visit visit) const {
        with_stored_type(raw_format_, [&]<class Stored>(Stored) {
            for (std::size_t n = 0; n < count; ++n) {
                const auto sample = load_sample<Stored>(raw_.data(), given_ + n);
                visit(n, std::complex<double>(sample[0], sample[1]));
            }
        });
    }

    /// A tapered mean, which a strong tone a few bins away does not pull.
    void measure() {
        std::complex<double> sum;
        double total = 0;
        // Any more would make the result depend on the lengths of the reads.
        const auto count = std::min(held_, to_measure_);
        each_held(count, [&](std::size_t n, std::complex<double> value) {
            if (!std::isfinite(value.real() + value.imag())) return;
            const double along = (static_cast<double>(n) + 0.5) / static_cast<double>(count);
            const double taper = along * (1 - along), weight = taper * taper * taper;
            sum += weight * value;
            total += weight;
        });
        offset_ = total > 0 ? sum / total : 0;
        measured_ = true;
    }

    void filter(std::byte* into, std::size_t count) {
        const double scale = 1 / full_scale(raw_format_);
        // A wild sample must spoil only its own frames, and not the offset for long after.
        const double sane = 16 * full_scale(raw_format_) * std::max(1.0, info_.full_scale);
        auto offset = offset_;
        each_held(count, [&](std::size_t n, std::complex<double> value) {
            value -= offset;
            if (std::abs(value.real()) + std::abs(value.imag()) < sane) offset += follow_ * value;
            store_sample<float>(into, n,
                                {static_cast<float>(value.real() * scale),
                                 static_cast<float>(value.imag() * scale)});
        });
        offset_ = offset;
        given_ += count;
    }

    double follow_;
    std::size_t to_measure_, capacity_;
    SteadyClock::time_point last_arrival_;
    std::vector<std::byte> raw_;
    SampleFormat raw_format_ = SampleFormat::cf32;
    StreamInfo info_;
    std::size_t held_ = 0, given_ = 0;
    bool measured_ = false;
    std::optional<ReadResult> postponed_;
    std::complex<double> offset_;
};

}  // namespace

std::unique_ptr<Source> without_dc(std::unique_ptr<Source> source, std::uint32_t fft_size) {
    return std::make_unique<DcRemover>(std::move(source), fft_size);
}

}  // namespace spectrad
