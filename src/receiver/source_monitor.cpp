#include "receiver/source_monitor.h"

#include <cmath>
#include <cstdlib>
#include <utility>

#include "core/clock.h"
#include "core/units.h"

namespace spectrad {
namespace {

/// How long a call into a live source may take before its driver counts as hung.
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

}  // namespace

SourceMonitor::SourceMonitor(const Source& source)
    : live_{source.pace() == Pace::live},
      driver_timeout_ns_{driver_timeout_ns()},
      absent_{live_},
      state_{.stream = source.info()} {
    if (live_) state_.absence = "the source has not yet given samples";
}

SourceState SourceMonitor::state() const {
    const auto long_ago_ns = steady_now_ns() - driver_timeout_ns_;
    const std::int64_t since_ns = in_source_since_ns_;
    const std::lock_guard lock{mutex_};
    auto now = state_;
    now.driver_hung = since_ns != 0 && since_ns < long_ago_ns;
    return now;
}

void SourceMonitor::add(SourceListener& listener) {
    const std::lock_guard lock{listeners_mutex_};
    listeners_.push_back(&listener);
}

void SourceMonitor::remove(SourceListener& listener) {
    const std::lock_guard lock{listeners_mutex_};
    std::erase(listeners_, &listener);
}

void SourceMonitor::tell(const std::function<void(SourceListener&)>& news) {
    const std::lock_guard lock{listeners_mutex_};
    for (auto* listener : listeners_) news(*listener);
}

void SourceMonitor::source_absent(const std::string& reason) {
    bool is_news = false;
    update([&](SourceState& state) {
        state.absence = reason;
        is_news = !absent_.exchange(true);
    });
    if (is_news) tell(&SourceListener::source_changed);
}

void SourceMonitor::source_present() {
    if (!absent_) return;
    update([this](SourceState& state) {
        absent_ = false;
        state.absence.reset();
        if (live_ && std::exchange(was_heard_, true)) ++state.reconnects;
    });
    tell(&SourceListener::source_changed);
}

void SourceMonitor::rate_is(std::optional<std::string> problem) {
    update([&](SourceState& state) { state.rate_problem = std::move(problem); });
    tell(&SourceListener::source_changed);
}

SourceMonitor::Call SourceMonitor::time_call() noexcept {
    if (live_) in_source_since_ns_ = steady_now_ns();
    return Call{&in_source_since_ns_};
}

void SourceMonitor::tick() {
    if (live_ && !absent_ && steady_now_ns() - counters_.last_heard_ns > stall_ns)
        source_absent("the source has stalled");
}

}  // namespace spectrad
