#include "pipeline/clip_meter.h"

#include <algorithm>
#include <cmath>

#include "core/clock.h"
#include "sources/source_filter.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

class ClipMeter final : public SourceFilter {
public:
    ClipMeter(std::unique_ptr<Source> inner, Counters& counters, bool fills_slots)
        : SourceFilter{std::move(inner)}, counters_{counters}, fills_slots_{fills_slots} {}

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
        const double reach = 0.99 * full_scale(info().format) * info().full_scale;
        const double zero = zero_level(info().format);
        const bool whole = std::is_integral_v<Stored>;
        const auto low = static_cast<Level>(whole ? std::floor(zero - reach) : -reach);
        const auto high = static_cast<Level>(whole ? std::ceil(zero + reach) : reach);

        const auto is_clipped = [&](Stored value) {
            if constexpr (std::is_integral_v<Stored>)  // One comparison for both ends.
                return static_cast<unsigned>(value - (low + 1)) >=
                       static_cast<unsigned>(high - low - 1);
            else
                return value <= low || value >= high;
        };

        std::size_t checked = 0, clipped = 0;
        for (std::size_t at = 0; at < count;) {
            const auto length = std::min((phase_ < run ? run : period) - phase_, count - at);
            if (phase_ < run) {
                std::array<Stored, 2 * run> values;
                std::memcpy(values.data(), samples + at * 2 * sizeof(Stored),
                            length * 2 * sizeof(Stored));
                for (std::size_t n = 0; n < 2 * length; n += 2)
                    if (is_clipped(values[n]) || is_clipped(values[n + 1])) [[unlikely]]
                        ++clipped;
                checked += length;
            }
            at += length;
            phase_ = (phase_ + length) % period;
        }
        counters_.clip_checked += checked;
        counters_.clipped += clipped;
        if (fills_slots_) counters_.slot_bytes_read += checked * 2 * sizeof(Stored);
    }

    Counters& counters_;
    bool fills_slots_;
    std::size_t phase_ = 0;  ///< Of the next sample, within the period.
};

}  // namespace

std::unique_ptr<Source> metered(std::unique_ptr<Source> source, Counters& counters,
                                bool fills_slots) {
    return std::make_unique<ClipMeter>(std::move(source), counters, fills_slots);
}

}  // namespace spectrad
