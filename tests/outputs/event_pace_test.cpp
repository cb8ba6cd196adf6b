#include "outputs/event_pace.h"

#include "support/catch.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

/// The milliseconds that so many events keep their sender waiting.
auto wait_for(EventPace& pace, int events, int queue_length, SteadyClock::time_point start) {
    auto now = start;
    for (int sent = 0; sent < events; ++sent)
        while (!pace.admit(queue_length, now)) now += EventPace::step;
    return (now - start) / 1ms;
}

TEST_CASE("events go a quarter of a queue at a time") {
    EventPace pace;
    const auto start = SteadyClock::time_point{} + 1h;
    CHECK(wait_for(pace, 4, 16, start) == 0);
    CHECK(wait_for(pace, 300, 16, start + 1s) == 148);
    CHECK(wait_for(pace, 300, 2000, start + 2s) == 0);
}

TEST_CASE("a flood of events holds a pipeline up for less than a radio's ring lasts") {
    EventPace pace;
    const auto start = SteadyClock::time_point{} + 1h;
    CHECK(wait_for(pace, 8192, 16, start) == 254);
    CHECK(wait_for(pace, 300, 16, start + 1s) == 148);
}

}  // namespace
}  // namespace spectrad
