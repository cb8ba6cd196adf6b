#include <cstring>
#include <future>

#include "analysis/rig.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace std::chrono_literals;

namespace {

using Kind = Arrival::Kind;

/// Each sample is its own position. The centre moves once, half way through.
struct Counting {
    explicit Counting(Pace pace, std::uint32_t total) {
        auto source = std::make_unique<ScriptedSource>(
            pace,
            StreamInfo{.format = SampleFormat::cs16, .sample_rate_hz = 1000, .start_time_ns = 0},
            nullptr);
        source->on_read = [this, total, &stream = source->stream,
                           random = std::minstd_rand{1}](auto into) mutable -> ReadResult {
            ++reads;
            if (silent) return {ReadStatus::timeout};
            if (given == total) return {ReadStatus::end_of_stream};
            if (given == total / 2 && std::exchange(stream.center_hz, 1) == 0) {
                stream.start_time_ns.reset();
                return {ReadStatus::changed};
            }
            const std::uint32_t first = given,
                                left = (first < total / 2 ? total / 2 : total) - first;
            const auto count =
                std::min<std::size_t>({1 + random() % 20'000, into.size() / 4, left});
            for (std::uint32_t n = 0, value = first; n < count; ++n, ++value)
                std::memcpy(&into[std::size_t{4} * n], &value, 4);
            given += count;
            return {ReadStatus::ok, count};
        };
        splitter = std::make_shared<Splitter>(
            std::make_shared<Receiver>(Receiver::Settings{"test"}, std::move(source)));
    }

    std::atomic<std::uint32_t> reads = 0, given = 0;
    std::atomic<bool> silent = false;
    std::shared_ptr<Splitter> splitter;
};

/// Checks each sample against the position and the centre that the feed has told of.
struct Reader {
    Reader(Counting& source, std::size_t samples, std::uint32_t total)
        : feed{source.splitter->branch("reader")}, values(samples), half{total / 2} {}

    bool step() {
        const auto arrival = feed->read(std::as_writable_bytes(std::span{values}), 10ms);
        if (arrival.kind == Kind::gap) ++gaps;
        position += arrival.lost;
        lost += arrival.lost;
        for (std::size_t n = 0; n < arrival.samples; ++n, ++position) {
            if (!origin) origin = values[n] - position;
            wrong +=
                values[n] != *origin + position || feed->info().center_hz != (values[n] >= half);
        }
        line = arrival.timing.line;
        return arrival.kind != Kind::ended;
    }
    void read_until(std::uint64_t wanted) {
        while (position < wanted && step()) continue;
    }

    std::unique_ptr<Feed> feed;
    std::vector<std::uint32_t> values;
    std::uint32_t half;
    std::optional<std::uint64_t> origin;
    std::uint64_t position = 0, lost = 0, gaps = 0, wrong = 0;
    TimeLine line;
};

}  // namespace

TEST_CASE("readers that come and go get every sample of a file, with its time", "[splitter]") {
    constexpr std::uint32_t total = 1'200'000;  // Several rings.
    Counting source{Pace::unpaced, total};
    Reader first{source, 777, total};
    first.read_until(5000);
    {
        Reader second{source, 30'001, total};
        second.step();  // From here on the file waits for it.
        auto other = std::async(std::launch::async, [&] {
            second.read_until(700'000);
            second.feed->close();
        });
        first.read_until(UINT64_MAX);
        other.get();
        CHECK((second.wrong == 0 && second.lost == 0 && second.position >= 700'000));
        CHECK(second.line.time_ns_at(0) == first.line.time_ns_at(second.origin.value()));
    }
    CHECK((first.wrong == 0 && first.lost == 0 && first.position == total));
    first.feed->close();
}

TEST_CASE("a radio leaves a reader behind, which is told just what it lost", "[splitter]") {
    constexpr std::uint32_t total = 1'200'000;
    Counting source{Pace::live, total};
    Reader one{source, 5000, total}, other{source, 5000, total};
    // A reader that ran beside the radio could be left behind any number of times.
    source.silent = true;
    // Nothing is read before both have asked.
    one.step();
    CHECK(source.reads == 0);
    other.step();
    source.silent = false;
    while (!source.splitter->has_ended()) std::this_thread::sleep_for(1ms);

    for (auto* reader : {&one, &other}) {
        reader->read_until(UINT64_MAX);
        CHECK(reader->wrong == 0);
        CHECK(reader->origin == 0U);
        CHECK(reader->position == total);
        CHECK(reader->lost > total / 2);
        CHECK(reader->gaps == 1);
    }
    one.feed->close();
    other.feed->close();
}
