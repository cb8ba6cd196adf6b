#include "pipeline/clip_meter.h"

#include <cmath>

#include "core/clock.h"
#include "sources/source_filter.h"
#include "sources/stored_sample.h"

namespace spectrad {
namespace {

class ClipMeter final : public SourceFilter {
public:
    ClipMeter(std::unique_ptr<Source> inner, Counters& counters)
        : SourceFilter{std::move(inner)}, counters_{counters} {}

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
    template <class Stored>
    void measure(const std::byte* samples, std::size_t count) {
        constexpr std::size_t stride = 64;
        using Level = std::conditional_t<std::is_integral_v<Stored>, int, float>;
        const double reach = 0.99 * full_scale(info().format) * info().full_scale;
        const double zero = zero_level(info().format);
        const bool whole = std::is_integral_v<Stored>;
        const auto low = static_cast<Level>(whole ? std::floor(zero - reach) : -reach);
        const auto high = static_cast<Level>(whole ? std::ceil(zero + reach) : reach);

        const auto is_clipped = [&](const std::byte* at) {
            Stored value;
            std::memcpy(&value, at, sizeof value);
            if constexpr (std::is_integral_v<Stored>)  // One comparison for both ends.
                return static_cast<unsigned>(value - (low + 1)) >=
                       static_cast<unsigned>(high - low - 1);
            else
                return value <= low || value >= high;
        };

        const std::size_t checked = (count + stride - 1 - skip_) / stride;
        std::size_t clipped = 0;
        for (std::size_t n = 0; n < checked; ++n) {
            const std::byte* sample = samples + (skip_ + n * stride) * 2 * sizeof(Stored);
            if (is_clipped(sample) || is_clipped(sample + sizeof(Stored))) [[unlikely]]
                ++clipped;
        }
        skip_ = skip_ + checked * stride - count;
        counters_.clip_checked += checked;
        counters_.clipped += clipped;
    }

    Counters& counters_;
    std::size_t skip_ = 0;
};

}  // namespace

std::unique_ptr<Source> metered(std::unique_ptr<Source> source, Counters& counters) {
    return std::make_unique<ClipMeter>(std::move(source), counters);
}

}  // namespace spectrad
