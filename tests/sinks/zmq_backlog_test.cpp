#include "sinks/zmq/zmq_backlog.h"

#include "sinks/zmq/zmq_notices.h"
#include "support/catch.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

const auto start = SteadyClock::time_point{} + 1h;
const std::array<std::byte, 4> values{};
const auto held = std::make_shared<HeldBytes::element_type>();

/// One subscriber's queue.
struct Queue {
    int room = 0;
    std::string got, forced;

    bool operator()(ZmqMessage& message, bool force) {
        if (room == 0 && !force) return false;
        (room > 0 ? got : forced) += message.header.to_string_view().front();
        room = std::max(0, room - 1);
        return true;
    }
};

TEST_CASE("messages wait in order for as long as the subscriber makes room") {
    ZmqBacklog backlog;
    Queue queue;
    for (const auto* header : {"a", "b", "c"})
        backlog.add({"event", header, {}, held}, true, start);
    backlog.add({"spectrum", "d", values, held}, false, start);
    auto now = start;
    for (; !backlog.empty(); now += 400ms) {
        backlog.send_with(std::ref(queue), 8, now);
        queue.room = 1;
    }
    CHECK(queue.got == "abcd");
    CHECK(queue.forced.empty());
    CHECK_FALSE(backlog.in_use(now));
}

TEST_CASE("a spectrum just after events does not meet a queue that they have filled") {
    ZmqBacklog backlog;
    Queue queue{1};
    backlog.add({"event", "a", {}, held}, true, start);
    backlog.send_with(std::ref(queue), 8, start);
    CHECK((backlog.empty() && backlog.in_use(start + 100ms)));
}

TEST_CASE("a subscriber that makes no room is given up, in time or when a budget is spent") {
    ZmqBacklog backlog;
    Queue queue;
    backlog.add({"event", "a", {}, held}, true, start);
    backlog.send_with(std::ref(queue), 2, start);
    backlog.send_with(std::ref(queue), 2, start + 499ms);
    REQUIRE(queue.forced.empty());
    SECTION("time") {
        backlog.send_with(std::ref(queue), 2, start + 500ms);
        CHECK(queue.forced == "a");
    }
    SECTION("spectra") {
        for (const auto* header : {"b", "c", "d"})
            backlog.add({"spectrum", header, values, held}, false, start);
        backlog.send_with(std::ref(queue), 2, start + 499ms);
        CHECK(queue.forced == "a");
    }
    SECTION("the bytes of spectra") {
        const std::vector<std::byte> large(3 << 20);
        for (const auto* header : {"b", "c", "d", "e", "f"})
            backlog.add({"spectrum", header, large, held}, false, start);
        backlog.send_with(std::ref(queue), 2, start + 499ms);
        CHECK(queue.forced == "ab");
    }
    SECTION("events") {
        for (const char name : {'b', 'c', 'd'})
            backlog.add({"event", std::string(3 << 20, name), {}, held}, true, start);
        backlog.send_with(std::ref(queue), 2, start + 499ms);
        CHECK(queue.forced == "ab");
    }
}

TEST_CASE("spectra beyond the budget wait for a subscriber that empties its queue at once") {
    ZmqBacklog backlog;
    Queue queue;
    for (const auto* header : {"a", "b", "c", "d", "e", "f"})
        backlog.add({"spectrum", header, values, held}, false, start);
    for (auto now = start; !backlog.empty(); now += 1ms) {
        backlog.send_with(std::ref(queue), 1, now);
        queue.room = 2;
    }
    CHECK(queue.got == "abcdef");
}

TEST_CASE("a subscriber that is steadily slow keeps no spectrum waiting for long") {
    ZmqBacklog backlog;
    Queue queue;
    for (int n = 0; n < 100; ++n) backlog.add({"spectrum", "a", values, held}, false, start);
    for (auto passed = 0ms; passed < 520ms; ++passed) {
        if (passed % 20ms == 0ms) queue.room = 1;
        backlog.send_with(std::ref(queue), 1, start + passed);
    }
    CHECK_FALSE(queue.forced.empty());
}

std::string headers_in(ZmqNotices& notices) {
    std::string headers;
    while (!notices.empty()) headers += notices.take().message.header.to_string_view().front();
    return headers;
}

TEST_CASE("of each pipeline's statuses in one state, the first and the latest wait") {
    ZmqNotices notices;
    notices.add({{"spectrum", "-", values, held}});
    for (const char turn : {'a', 'b', 'c', 'd'}) {
        notices.add({{"status/one", std::string(1, turn), {}, held}, false, State::running});
        notices.add({{"status/two", std::string(1, turn), {}, held}, false, State::running});
    }
    for (const auto* header : {"y", "z"})
        notices.add({{"status/one", header, {}, held}, false, State::finished});
    CHECK(headers_in(notices) == "-aaddz");
}

TEST_CASE("events beyond their budget displace the oldest, also behind a spectrum") {
    ZmqNotices notices;
    notices.add({{"spectrum", "-", values, held}});
    for (const char name : {'a', 'b', 'c', 'd'})
        notices.add({{"event", std::string(3 << 20, name), {}, held}, true});
    CHECK(headers_in(notices) == "-cd");
}

TEST_CASE("a message counts once for as long as any queue has it") {
    const auto own = std::make_shared<HeldBytes::element_type>();
    const std::vector<std::byte> large(100'000);
    zmq::message_t queued;
    {
        ZmqMessage message{"topic", "header", large, own};
        queued.copy(message.values);
    }
    CHECK((*own > large.size() && *own < large.size() + 1000));
    queued.rebuild();
    CHECK(*own == 0);
}

}  // namespace
}  // namespace spectrad
