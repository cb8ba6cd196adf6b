#include "sources/paced_source.h"

#include <algorithm>
#include <thread>

#include "core/clock.h"
#include "sources/source_filter.h"

namespace spectrad {
namespace {

/// Samples are handed over this often, so that the processor sleeps in between.
constexpr std::chrono::milliseconds tick{10};

class PacedSource final : public SourceFilter {
public:
    using SourceFilter::SourceFilter;

    Pace pace() const noexcept override { return Pace::paced; }

    void open() override {
        inner_->open();
        restart();
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        const auto width = bytes_per_sample(info().format);
        const auto room = into.size() / width;
        const auto per_tick = static_cast<std::uint64_t>(info().sample_rate_hz * seconds_in(tick));
        const auto count = std::clamp<std::uint64_t>(per_tick, 1, room);

        // After a long hold-up it goes on at the same pace, rather than race to catch up.
        if (SteadyClock::now() - due_after(count) > std::chrono::milliseconds{500}) restart();
        const auto due = due_after(count);
        const auto deadline = SteadyClock::now() + timeout;
        std::this_thread::sleep_until(std::min(due, deadline));
        if (due > deadline) return {ReadStatus::timeout};

        const auto result = inner_->read(into.first(count * width), timeout);
        if (result.status == ReadStatus::ok) given_ += result.samples;
        if (result.status == ReadStatus::changed && info().sample_rate_hz != rate_hz_) restart();
        return result;
    }

private:
    SteadyClock::time_point due_after(std::uint64_t more) const {
        return start_ + std::chrono::nanoseconds{duration_ns(given_ + more, rate_hz_)};
    }

    void restart() {
        start_ = SteadyClock::now();
        given_ = 0;
        rate_hz_ = info().sample_rate_hz;
    }

    SteadyClock::time_point start_;
    std::uint64_t given_ = 0;
    double rate_hz_ = 0;
};

}  // namespace

std::unique_ptr<Source> paced(std::unique_ptr<Source> source) {
    return std::make_unique<PacedSource>(std::move(source));
}

}  // namespace spectrad
