#include "receiver/call_timer.h"

#include <cmath>
#include <cstdlib>

#include "core/clock.h"
#include "core/units.h"
#include "sources/source_filter.h"

namespace spectrad {
namespace {

class CallTimer final : public SourceFilter {
public:
    CallTimer(std::unique_ptr<Source> inner, SourceCounters& counters)
        : SourceFilter{std::move(inner)}, since_ns_{counters.in_source_since_ns} {}

    void open() override {
        const Call call{since_ns_};
        inner_->open();
    }
    void close() noexcept override {
        const Call call{since_ns_};
        inner_->close();
    }
    Tuned retune(const Retune& change) override {
        const Call call{since_ns_};
        return inner_->retune(change);
    }
    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        const Call call{since_ns_};
        return inner_->read(into, timeout);
    }

private:
    class Call {
    public:
        explicit Call(std::atomic<std::int64_t>& since_ns) : since_ns_{since_ns} {
            since_ns_ = steady_now_ns();
        }
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;
        ~Call() { since_ns_ = 0; }

    private:
        std::atomic<std::int64_t>& since_ns_;
    };

    std::atomic<std::int64_t>& since_ns_;
};

}  // namespace

std::unique_ptr<Source> timed(std::unique_ptr<Source> source, SourceCounters& counters) {
    if (source->pace() != Pace::live) return source;
    return std::make_unique<CallTimer>(std::move(source), counters);
}

std::int64_t driver_timeout_ns() {
    const char* const text = std::getenv("SPECTRAD_DRIVER_TIMEOUT");
    try {
        const double seconds = parse_quantity(text ? text : "60s", Quantity::duration);
        if (seconds >= 1 && seconds <= 24 * 3600) return std::llround(seconds * 1e9);
        throw InputError{"it must be from 1s to 24h"};
    } catch (const InputError& cause) {
        throw InputError{std::string{"SPECTRAD_DRIVER_TIMEOUT: "} + cause.what()};
    }
}

}  // namespace spectrad
