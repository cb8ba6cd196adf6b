#include <algorithm>
#include <random>

#include "support/catch.h"
#include "views/terminal/pacer.h"
#include "views/terminal/painter.h"
#include "views/terminal/viewer.h"

using namespace spectrad;
using namespace spectrad::watch;
using namespace std::chrono_literals;

namespace {

const SteadyClock::time_point start{1h};

Curve floor_with_tone(double start_hz, std::uint32_t bins, std::size_t tone) {
    std::vector levels(bins, -90.F);
    levels[tone] = -30;
    return {{start_hz, 1e3, bins}, levels};
}

/// The one range of a fixed pipeline, or one of a sweep's.
Update noise(std::uint64_t sequence, std::uint64_t ranges = 1) {
    const auto range = sequence % ranges;
    std::vector levels(512, -90.F);
    levels[100] = -30;
    std::mt19937 random{static_cast<unsigned>(sequence)};
    for (float& db : levels) db += static_cast<float>(random() % 8);
    const Axis axis{.start_hz = 5.8e9 + 2e6 * static_cast<double>(range),
                    .step_hz = 1e3,
                    .bins = 512,
                    .rbw_hz = 1500,
                    .unit = "dBFS"};
    const Heading heading{.sequence = sequence,
                          .time_ns = static_cast<std::int64_t>(sequence / ranges) * 200'000'000,
                          .sweep = sequence / ranges};
    return {{"mast", "band", "run"},
            SpectraPart{{heading, {Trace::mean}, {{axis, 0, {levels}}}}, "mean", range, ranges}};
}

}  // namespace

TEST_CASE("a one-bin tone is in just one column, the one of its frequency") {
    const int columns = GENERATE(7, 71, 256);
    for (std::size_t tone = 0; tone < 512; ++tone) {
        const auto curve = floor_with_tone(5.8e9, 512, tone);
        const auto panels = Zoom{}.panels(std::vector{curve.grid().edges()}, columns);
        const Row row{{curve}, 0, false};
        const auto& levels = row.on(panels).db;
        CAPTURE(columns, tone);
        REQUIRE(std::ranges::count(levels, -30.F) == 1);
        const auto column = static_cast<int>(std::ranges::find(levels, -30.F) - levels.begin());
        REQUIRE(std::abs(panels[0].hz_at(column) - curve.grid().hz(tone)) <=
                panels[0].column_hz() / 2 + 1e-3);
    }
}

TEST_CASE("ranges share the columns, and too many of them share one true axis") {
    std::vector<FrequencyRange> bands{{24e6, 1700e6}, {2400e6, 2401e6}};
    const auto two = Zoom{}.panels(bands, 71);
    REQUIRE(two.size() == 2);
    CHECK((two[0].band == bands[0] && two[1].band == bands[1]));
    CHECK(two[1].first == two[0].columns + 1);
    CHECK(two[1].first + two[1].columns == 71);
    CHECK(two[1].columns >= 15);

    for (int i = 0; i < 20; ++i) bands.push_back({3e9 + i * 1e8, 3e9 + i * 1e8 + 1e6});
    CHECK(Zoom{}.panels(bands, 71) == Panels{{{24e6, 4901e6}, 0, 71}});
}

TEST_CASE("panning steps over what lies between ranges, and stops at the ends") {
    const std::vector<FrequencyRange> bands{{100, 200}, {1000, 1100}};
    Zoom zoom;
    zoom.magnify(bands, 4, 150, 1);
    CHECK(zoom.panels(bands, 70) == Panels{{{125, 175}, 0, 70}});
    zoom.pan(bands, 1);
    CHECK(zoom.panels(bands, 71) == Panels{{{175, 200}, 0, 35}, {{1000, 1025}, 36, 35}});
    zoom.pan(bands, 9);
    CHECK(zoom.panels(bands, 70) == Panels{{{1050, 1100}, 0, 70}});
}

TEST_CASE("history keeps to its budget, and loses no narrow or brief signal for it") {
    constexpr std::size_t budget = 2 << 20, bins = 65'537;
    History history;
    for (int i = 0; i < 200; ++i) {
        // Ten spectra make a row, and only the middle one has its tone at the very edge.
        const auto curve = floor_with_tone(1e6, bins, i % 10 == 5 ? bins - 1 : 0);
        history.add({{curve}, i * 100'000'000LL, false}, start + i * 100ms, 1.05);
        history.fit_into(budget);
        REQUIRE(history.bytes() <= budget);
    }
    REQUIRE(history.rows().size() == 20);
    const FrequencyRange upper_half{30e6, 70e6};
    for (const auto& row : history.rows()) CHECK(row.strongest_in(upper_half).db == -30);
    CHECK(history.rows().front().strongest_in(upper_half).step_hz == 1e3);
    CHECK(history.rows().back().strongest_in(upper_half).step_hz > 1e3);
}

TEST_CASE("a new row costs a small part of a whole screen, and no news costs nothing") {
    Viewer viewer{"here", start};
    Painter painter;
    std::uint64_t sequence = 0;
    const auto now = [&] { return start + static_cast<int>(sequence) * 200ms; };
    const auto frame_bytes = [&] {
        Canvas canvas{120, 50, {Colours::direct, true}};
        viewer.draw(canvas, now());
        return painter.paint(canvas).size();
    };
    for (; sequence < 60; ++sequence) viewer.take(noise(sequence), now());
    const auto whole = frame_bytes();
    CHECK(frame_bytes() == 0);
    for (; sequence < 64; ++sequence) {
        viewer.take(noise(sequence), now());
        CHECK(frame_bytes() < whole / 5);
    }
}

TEST_CASE("frames keep to their rate and their bytes, but a key is answered soon") {
    const std::size_t frame_bytes = GENERATE(10, 100'000);
    Pacer pacer;
    std::size_t frames = 0;
    auto now = start;
    for (; now < start + 100s; now += 10ms) {
        if (!pacer.is_due(now)) continue;
        pacer.note_frame(frame_bytes, now);
        ++frames;
    }
    const auto allowed = std::min<std::size_t>(1000, 105 * Pacer::bytes_per_second / frame_bytes);
    CHECK(frames <= allowed);
    CHECK(frames >= allowed * 9 / 10);
    pacer.hurry();
    CHECK(pacer.is_due(now + 150ms));
}

TEST_CASE("any keys at any size leave a view that can be reset") {
    const std::uint64_t ranges = GENERATE(1, 3, 40);
    Viewer viewer{"here", start};
    std::mt19937 random{7};
    const auto picture = [&](int width, int height) {
        Canvas canvas{width, height, {Colours::none, false}};
        viewer.draw(canvas, start);
        return Painter{}.paint(canvas);
    };
    for (std::uint64_t step = 0; step < 1200; ++step) {
        viewer.act(static_cast<Action>(random() % (static_cast<unsigned>(Action::redraw) + 1)),
                   start);
        viewer.take(noise(step, ranges), start);
        const auto text =
            picture(1 + static_cast<int>(random() % 90), 1 + static_cast<int>(random() % 26));
        REQUIRE(std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }));
    }
    viewer.act(Action::next_pipeline, start);
    CHECK_THAT(picture(80, 24), Catch::Contains("peak") && !Catch::Contains("zoom 2x"));
}

TEST_CASE("the newest signal heads the list, and a flood does not push out a carrier") {
    Scene scene;
    scene.take({{"mast", "band", "run"}, SignalEvent{.id = 5000}}, start);
    for (std::uint64_t id = 0; id < 1000; ++id)
        scene.take({{"mast", "band", "run"}, SignalEvent{.id = id, .ended = true}}, start);
    const auto& signals = scene.pipeline()->signals;
    CHECK(signals.size() <= 256);
    CHECK(signals.front().id == 999);
    CHECK(signals.back().id == 5000);
}

TEST_CASE("keys are read from whole and unknown escape sequences") {
    KeyReader reader;
    std::vector<Action> actions;
    for (const char byte : std::string_view{"\x1b[C\x1bOD\x1b[1;2C\x1b[20~\x1bOP\x1bq"})
        if (const auto action = reader.take(byte)) actions.push_back(*action);
    CHECK(actions ==
          std::vector{Action::cursor_right, Action::cursor_left, Action::pan_right, Action::quit});
}
