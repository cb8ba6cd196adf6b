#include "sinks/zmq/zmq_backlog.h"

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
    for (const auto* header : {"a", "b", "c"}) backlog.add({"event", header, {}, held}, true);
    backlog.add({"spectrum", "d", values, held}, false);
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
    backlog.add({"event", "a", {}, held}, true);
    backlog.send_with(std::ref(queue), 8, start);
    CHECK((backlog.empty() && backlog.in_use(start + 100ms)));
}

TEST_CASE("a subscriber that makes no room is given up, in time or when a budget is spent") {
    ZmqBacklog backlog;
    Queue queue;
    backlog.add({"event", "a", {}, held}, true);
    backlog.send_with(std::ref(queue), 2, start);
    backlog.send_with(std::ref(queue), 2, start + 499ms);
    REQUIRE(queue.forced.empty());
    SECTION("time") {
        backlog.send_with(std::ref(queue), 2, start + 500ms);
        CHECK(queue.forced == "a");
    }
    SECTION("spectra") {
        for (const auto* header : {"b", "c", "d"})
            backlog.add({"spectrum", header, values, held}, false);
        backlog.send_with(std::ref(queue), 2, start + 499ms);
        CHECK(queue.forced == "ab");
    }
    SECTION("events") {
        for (const char name : {'b', 'c', 'd'})
            backlog.add({"event", std::string(3 << 20, name), {}, held}, true);
        backlog.send_with(std::ref(queue), 2, start + 499ms);
        CHECK(queue.forced == "ab");
    }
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
