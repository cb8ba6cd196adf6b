#include <catch2/catch.hpp>
#include <numeric>
#include <random>

#include "sinks/iq/clip_planner.h"

namespace spectrad::iq {
namespace {

const SampleStream stream{.sample_rate_hz = 1000, .center_hz = 1e6};

TEST_CASE("the history gives back what it holds, through wraps, gaps and growth") {
    std::mt19937 random{1};
    SampleHistory history;
    // Each sample is the low bits of its position.
    std::uint64_t position = std::uint64_t{1} << 33;
    std::size_t capacity = 200;
    for (int round = 0; round < 500; ++round) {
        const bool gap = random() % 4 == 0;
        if (gap) position += 1 + random() % 50;
        std::vector<std::uint16_t> block(1 + random() % 100);
        std::iota(block.begin(), block.end(), static_cast<std::uint16_t>(position));
        const auto foreseen = history.oldest(2 * block.size());
        const bool grows = round % 100 == 0;
        if (grows) capacity += 74;
        history.append({stream, std::as_bytes(std::span{block}), position,
                        static_cast<std::int64_t>(position) * 1'000'000, gap},
                       capacity);
        position += block.size();
        if (!grows) CHECK(history.oldest() == foreseen);

        std::uint64_t held = 0;
        const auto pieces = history.pieces(0, UINT64_MAX);
        for (const auto& piece : pieces) {
            std::vector<std::uint16_t> got(static_cast<std::size_t>(piece.samples)), wanted = got;
            std::iota(wanted.begin(), wanted.end(), static_cast<std::uint16_t>(piece.position));
            REQUIRE(history.read(piece.offset, std::as_writable_bytes(std::span{got})));
            CHECK(got == wanted);
            CHECK(piece.time_ns == static_cast<std::int64_t>(piece.position) * 1'000'000);
            held += piece.samples;
        }
        if (round % 100 < 20) continue;
        CHECK(held == capacity / 2);
        std::array<std::byte, 2> sample{};
        CHECK_FALSE(history.read(pieces.front().offset - 2, sample));
    }
}

TEST_CASE("the signals of a GPU that is found wrong get no clips") {
    const ClipSettings settings;
    const ClipSizes sizes{settings,
                          {.samples = stream, .samples_in_flight = 9000, .signal_delay_s = 1.5}};
    SampleHistory history;
    const std::vector<std::byte> bytes(20'000);
    history.append({stream, bytes}, bytes.size());
    ClipPlanner planner{settings, sizes, history, false};
    const auto analyse_to = [&](std::uint32_t position) {
        Spectra spectra;
        spectra.frames = 1;
        spectra.frame_step = position;
        spectra.backend = "opencl";
        spectra.ranges.push_back({.axis = {.sample_rate_hz = 1000}});
        planner.note(spectra);
    };
    const auto signal_at = [&](std::uint64_t position) {
        planner.note(SignalEvent{
            .id = position, .ended = true, .duration_s = 0.1, .first_sample = position});
    };

    analyse_to(1000);
    CHECK_FALSE(planner.wants_verdict());
    signal_at(500);
    CHECK(planner.wants_verdict());
    planner.spectra_confirmed();
    signal_at(1200);
    analyse_to(2000);
    CHECK(planner.wants_verdict());
    CHECK_FALSE(planner.take_due());
    planner.spectra_suspect();
    signal_at(1800);  // It ends only with the right spectra that follow.
    signal_at(3000);
    analyse_to(9000);

    CHECK(planner.take_dropped() == 2);
    for (const std::uint64_t position : {500U, 3000U}) {
        const auto cut = planner.take_due();
        REQUIRE(cut);
        CHECK(cut->from == position - 100);
        CHECK(cut->to == position + 200);
    }
    CHECK_FALSE(planner.take_due());
}

TEST_CASE("a clip's name has no exponent, sign or needless digit") {
    const auto name = [](double center_hz, double rate_hz) {
        return clip_name({.type = parse_sample_type("cs16"),
                          .sample_rate_hz = rate_hz,
                          .center_hz = center_hz,
                          .captures = {{.time_ns = 1'772'366'400'999'900'000}}},
                         ClipNaming::rtl_433, 1);
    };
    CHECK(name(433.92e6, 250e3) == "20260301T120001.000Z_433.92M_250k.cs16");
    CHECK(name(10'489'750'001, 20e6) == "20260301T120001.000Z_10489.750001M_20000k.cs16");
    CHECK(name(0, 12'001) == "20260301T120001.000Z_0M_12.001k.cs16");
    CHECK(name(-3e5, 500) == "20260301T120001.000Z_0.5k.cs16");
}

}  // namespace
}  // namespace spectrad::iq
