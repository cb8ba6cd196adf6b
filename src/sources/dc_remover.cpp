#include "sources/dc_remover.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "core/clock.h"
#include "sources/source_filter.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

/// A one-pole high-pass filter. Left to find the offset by itself it would show the spike for
/// hundreds of frames, so each stream's first samples are held back and measured first.
///
/// A wild sample must spoil only its own frames. Samples may be in any unit, so one counts as wild
/// by how far it stands out from those before it, and is then kept from the offset.
class DcRemover final : public SourceFilter {
public:
    DcRemover(std::unique_ptr<Source> inner, std::uint32_t fft_size)
        : SourceFilter{std::move(inner)},
          follow_{1.0 / (32.0 * fft_size)},
          block_length_{std::max<std::size_t>(fft_size, 256)},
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

    Tuned retune(const Retune& change) override {
        auto tuned = inner_->retune(change);
        info_.gain = inner_->info().gain;
        return tuned;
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
    /// How many times the usual distance from the offset is still sane.
    static constexpr double leeway = 16;

    /// Sums over the sane samples of about a frame.
    struct Block {
        std::size_t samples = 0, wild = 0;
        double distance = 0;  ///< From the offset.
        double size = 0;      ///< From the format's zero.
        std::complex<double> sum;
    };

    static double size_of(std::complex<double> value) {
        return std::abs(value.real()) + std::abs(value.imag());
    }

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

    /// Calls `visit(index, value)` for `count` held samples from `first`, in the format's own
    /// units.
    template <class Visit>
    void each_held(std::size_t first, std::size_t count, Visit visit) const {
        const double zero = zero_level(raw_format_);
        with_stored_type(raw_format_, [&]<class Stored>(Stored) {
            for (std::size_t n = 0; n < count; ++n) {
                const auto sample = load_sample<Stored>(raw_.data(), first + n);
                visit(n, std::complex<double>(sample[0] - zero, sample[1] - zero));
            }
        });
    }

    /// Finds the middle of the first `count` samples, and their spread, which no wild ones move.
    void measure_roughly(std::size_t count) {
        constexpr std::size_t most = 255;
        std::array<std::complex<double>, most> picks;
        std::size_t picked = 0;
        // Steps of the golden ratio keep in step with no tone.
        for (std::size_t n = 0; n < most; ++n) {
            const double along = std::fmod(static_cast<double>(n) * std::numbers::phi, 1.0);
            each_held(static_cast<std::size_t>(along * static_cast<double>(count)), 1,
                      [&](std::size_t, std::complex<double> value) {
                          if (std::isfinite(size_of(value))) picks[picked++] = value;
                      });
        }
        const auto quantile = [&](std::size_t quarters, auto of) {
            const auto some = std::span{picks}.first(picked);
            if (some.empty()) return 0.0;
            const auto nth = some.begin() + static_cast<std::ptrdiff_t>(picked * quarters / 4);
            std::ranges::nth_element(some, nth, {}, of);
            return of(*nth);
        };
        offset_ = {quantile(2, [](std::complex<double> value) { return value.real(); }),
                   quantile(2, [](std::complex<double> value) { return value.imag(); })};
        expect(quantile(3, [&](std::complex<double> value) { return size_of(value - offset_); }));
    }

    /// A weak signal in whole numbers is mostly one value, and the next ones are not wild.
    void expect(double usual_distance) {
        const double least =
            raw_format_ == SampleFormat::cf32 ? 1e-12 + size_of(offset_) / 1000 : 1;
        sane_ = leeway * std::max(usual_distance, least);
        block_ = {};
    }

    /// A tapered mean, which a strong tone a few bins away does not pull.
    void measure() {
        std::complex<double> sum;
        double total = 0;
        // Any more would make the result depend on the lengths of the reads.
        const auto count = std::min(held_, to_measure_);
        measure_roughly(count);
        each_held(0, count, [&](std::size_t n, std::complex<double> value) {
            if (!(size_of(value - offset_) <= sane_)) return;
            const double along = (static_cast<double>(n) + 0.5) / static_cast<double>(count);
            const double taper = along * (1 - along), weight = taper * taper * taper;
            sum += weight * value;
            total += weight;
        });
        if (total > 0) offset_ = sum / total;
        measured_ = true;
    }

    void filter(std::byte* into, std::size_t count) {
        while (count > 0) {
            const auto part = std::min(count, block_length_ - block_.samples);
            filter_in_block(into, part);
            into += part * bytes_per_sample(SampleFormat::cf32);
            count -= part;
            if (block_.samples == block_length_) end_block();
        }
    }

    void filter_in_block(std::byte* into, std::size_t count) {
        const double scale = 1 / full_scale(raw_format_), sane = sane_, follow = follow_;
        auto offset = offset_;
        auto block = block_;
        each_held(given_, count, [&](std::size_t n, std::complex<double> raw) {
            const auto value = raw - offset;
            if (const double distance = size_of(value); distance <= sane) {
                offset += follow * value;
                block.distance += distance;
                block.size += size_of(raw);
                block.sum += raw;
            } else {
                block.wild += std::isfinite(distance);
            }
            store_sample<float>(into, n,
                                {static_cast<float>(value.real() * scale),
                                 static_cast<float>(value.imag() * scale)});
        });
        offset_ = offset;
        block_ = block;
        block_.samples += count;
        given_ += count;
    }

    /// What stays wild becomes the usual, block by block. When that is over, the offset that it
    /// has left is larger than the samples themselves, and would be long in dying away.
    void end_block() {
        const auto samples = static_cast<double>(block_.samples);
        const auto wild = static_cast<double>(block_.wild);
        if (wild == 0 && block_.size > 0 && size_of(offset_) * samples > 2 * block_.size) {
            offset_ = block_.sum / samples;
            expect(block_.size / samples);
        } else if (block_.distance + wild > 0) {
            expect((block_.distance + wild * sane_) / samples);
        } else {
            block_ = {};
        }
    }

    double follow_;
    std::size_t block_length_, to_measure_, capacity_;
    SteadyClock::time_point last_arrival_;
    std::vector<std::byte> raw_;
    SampleFormat raw_format_ = SampleFormat::cf32;
    StreamInfo info_;
    std::size_t held_ = 0, given_ = 0;
    bool measured_ = false;
    std::optional<ReadResult> postponed_;
    std::complex<double> offset_;
    double sane_ = 0;  ///< How far from the offset a sample may be.
    Block block_;
};

}  // namespace

std::unique_ptr<Source> without_dc(std::unique_ptr<Source> source, std::uint32_t fft_size) {
    return std::make_unique<DcRemover>(std::move(source), fft_size);
}

}  // namespace spectrad
