#include "receiver/clip_meter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/clock.h"
#include "sources/source_filter.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

constexpr double near_enough = 0.99;

/// Floats have no limit of their own, and may be in any unit. What clipped them shows as a rail: a
/// greatest value that comes again and again, exactly. A steady tone's crests do that too, so the
/// value must also be a converter's full scale, or be held for three samples.
class RailFinder {
public:
    /// Takes a run of I and Q in turn. Gives the level from which they count as clipped.
    float look(std::span<const float> values, bool real) noexcept {
        // A wild sample must not hide the rail for long, but one that is seldom hit must be kept.
        if (++runs_since_hit_ > (is_rail() ? 4096 : 256)) *this = {};
        for (std::size_t n = 0; n < values.size(); ++n) {
            const float size = std::abs(values[n]);
            if (!(size >= peak_)) [[likely]]
                continue;
            if (size > peak_) *this = {};
            peak_ = size;
            hits_ = std::min(hits_ + 1, least_hits);
            runs_since_hit_ = 0;
            held_ = held_ || is_held(values, n, real);
        }
        return is_rail() ? static_cast<float>(near_enough) * peak_ : NAN;
    }

private:
    static constexpr unsigned least_hits = 3;

    /// A carrier at or near the centre dwells too, but then on an axis, and with a steady envelope.
    static bool is_held(std::span<const float> values, std::size_t n, bool real) noexcept {
        if (n < 4 || values[n] != values[n - 2] || values[n] != values[n - 4]) return false;
        const float now = values[n ^ 1] / values[n], before = values[(n ^ 1) - 4] / values[n];
        const bool both_stuck = now == before && now != 0;
        return real || both_stuck || std::abs(now * now - before * before) > 1e-5F;
    }

    bool is_rail() const noexcept {
        if (hits_ < least_hits || peak_ < near_enough || !std::isfinite(peak_)) return false;
        constexpr std::array full_scales{1.0, 128.0, 2048.0, 8192.0, 32768.0};
        return held_ || std::ranges::any_of(full_scales, [&](double scale) {
                   return peak_ >= near_enough * scale && peak_ <= (2 - near_enough) * scale;
               });
    }

    float peak_ = 0;
    unsigned hits_ = 0, runs_since_hit_ = 0;
    bool held_ = false;
};

/// Most runs have no such value, and vectors show that in a tenth of the time. It errs towards
/// true.
template <class Stored, std::size_t count>
bool may_reach(const std::array<Stored, count>& values, auto low, auto high) noexcept {
    using Vector [[gnu::vector_size(16)]] = Stored;
    const auto spread = [](auto limit) {
        using Limits = std::numeric_limits<Stored>;
        return Vector{} + static_cast<Stored>(
                              std::clamp<decltype(limit)>(limit, Limits::lowest(), Limits::max()));
    };
    const Vector lows = spread(low), highs = spread(high);
    decltype(lows < highs) beyond{};
#pragma GCC unroll 16
    for (std::size_t at = 0; at < count; at += sizeof(Vector) / sizeof(Stored)) {
        Vector some;
        std::memcpy(&some, &values[at], sizeof some);
        beyond |= (some <= lows) | (some >= highs);
    }
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(beyond);
    return (halves[0] | halves[1]) != 0;
}

class ClipMeter final : public SourceFilter {
public:
    ClipMeter(std::unique_ptr<Source> inner, SourceCounters& counters)
        : SourceFilter{std::move(inner)}, counters_{counters}, is_radio_{inner_->tunable()} {}

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        const auto result = inner_->read(into, timeout);
        if (result.status == ReadStatus::ok || result.status == ReadStatus::settling)
            counters_.last_heard_ns = steady_now_ns();
        if (result.status == ReadStatus::ok)
            with_stored_type(info().format, [&]<class Stored>(Stored) {
                measure<Stored>(into.data(), static_cast<std::size_t>(result.samples));
            });
        return result;
    }

private:
    /// Samples are taken in runs, which write-combined memory gives in one burst. Their distance is
    /// prime, so that they do not keep in step with a signal.
    static constexpr std::size_t run = 32, period = 3067;

    template <class Stored>
    void measure(const std::byte* samples, std::size_t count) {
        using Level = std::conditional_t<std::is_integral_v<Stored>, int, float>;
        const auto& stream = info();
        const double reach =
            near_enough * full_scale(stream.format) * stream.full_scale * stream.clip_level;
        const double zero = zero_level(stream.format);
        constexpr bool whole = std::is_integral_v<Stored>;
        auto low = static_cast<Level>(whole ? std::floor(zero - reach) : -reach);
        auto high = static_cast<Level>(whole ? std::ceil(zero + reach) : reach);

        const auto is_clipped = [&](Stored value) {
            if constexpr (std::is_integral_v<Stored>)  // One comparison for both ends.
                return static_cast<unsigned>(value - (low + 1)) >=
                       static_cast<unsigned>(high - low - 1);
            else
                return value <= low || value >= high;
        };

        std::array<Stored, 2 * run> values{};
        std::size_t checked = 0, clipped = 0;
        for (std::size_t at = 0; at < count;) {
            const auto length = std::min((phase_ < run ? run : period) - phase_, count - at);
            if (phase_ < run) {
                std::memcpy(values.data(), samples + at * 2 * sizeof(Stored),
                            length * 2 * sizeof(Stored));
                if constexpr (!std::is_integral_v<Stored>) {
                    if (!is_radio_)
                        high = rail_.look(std::span{values}.first(2 * length), stream.real);
                    low = -high;
                }
                if (!whole || may_reach(values, low, high))
                    for (std::size_t n = 0; n < 2 * length; n += 2)
                        clipped += is_clipped(values[n]) || is_clipped(values[n + 1]);
                checked += length;
            }
            at += length;
            phase_ = (phase_ + length) % period;
        }
        counters_.clip_checked += checked;
        counters_.clipped += clipped;
        counters_.bytes_read_back += checked * 2 * sizeof(Stored);
    }

    SourceCounters& counters_;
    bool is_radio_;  ///< Its driver has said what full scale is, for floats too.
    RailFinder rail_;
    std::size_t phase_ = 0;  ///< Of the next sample, within the period.
};

}  // namespace

std::unique_ptr<Source> metered(std::unique_ptr<Source> source, SourceCounters& counters) {
    return std::make_unique<ClipMeter>(std::move(source), counters);
}

}  // namespace spectrad
