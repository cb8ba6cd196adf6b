#include "expect.h"
#include "support/allocation_counter.h"

namespace spectrad::test {

TEST_CASE("a signal of over a second is announced once, with the same id", "[tracking]") {
    Scene scene;
    const Scene::Emitter on{300, 309, -70};
    scene.play(5);
    scene.play(10, {on});
    CHECK(scene.detector.news().empty());
    CHECK(scene.status().signals_open == 1);
    scene.play(1, {on});
    CHECK(scene.detector.news().size() == 1);
    scene.play(20, {on});
    scene.play(3);
    const auto& news = scene.detector.news();
    REQUIRE(news.size() == 2);
    CHECK((!news[0].ended && news[1].ended));
    CHECK(news[0].id == news[1].id);
    CHECK(news[0].time_ns == news[1].time_ns);
    CHECK(std::abs(news[1].bandwidth_hz - 10e3) < 100);
    CHECK(std::abs(news[1].peak_db + 70) < 0.05);
    CHECK((scene.status().signals == 1 && scene.status().signals_open == 0));
}

TEST_CASE("min_duration holds back both events", "[tracking]") {
    Scene scene{{.min_duration_s = 2}};
    scene.play(19, {{100, 100, -70}, {300, 300, -70}});
    CHECK(scene.detector.news().empty());
    scene.play(1, {{300, 300, -70}});
    expect(scene, {{0, 2, 300}});
}

TEST_CASE("hysteresis keeps what it would not open", "[tracking]") {
    Scene scene{{}, 1024, 1000};
    const Scene::Emitter weak{300, 300, -92}, strong{300, 300, -89};
    scene.play(10, {weak});
    scene.play(1, {strong});
    scene.play(10, {weak});
    scene.play(10, {{300, 300, -95}});
    expect(scene, {{1, 1.1, 300}});
}

TEST_CASE("a pause ends a signal only if it is long enough", "[tracking]") {
    const auto [max_pause_s, longest] =
        GENERATE(table<std::optional<double>, int>({{std::nullopt, 2}, {0.0, 0}, {1.5, 15}}));
    Scene scene{{.max_pause_s = max_pause_s}};
    for (const int pause : {longest, longest + 1, 0}) {
        scene.play(1, {{300, 300, -70}});
        scene.play(pause);
    }
    expect(scene, {{0, 0.1 * (longest + 2), 300}, {0.1 * (2 * longest + 3), 0.1, 300}});
}

TEST_CASE("a gap or a new tuning closes the open signals", "[tracking]") {
    Scene scene;
    scene.play(5, {{300, 300, -70}});
    double second_khz = 300;
    const auto how = GENERATE(0, 1, 2);
    if (how == 0) scene.next.lost_samples = 1;
    if (how == 1) scene.next.ranges[0].first_sample += 100;
    if (how == 2) {
        scene.axis().start_hz += 50e3;
        second_khz += 50;
    }
    scene.play(5, {{300, 300, -70}});
    expect(scene, {{0, 0.5, 300}, {0.5, 0.5, second_khz}});
}

TEST_CASE("a step of the clock changes no duration", "[tracking]") {
    Scene scene;
    scene.play(5, {{300, 300, -70}});
    scene.next.time_ns -= 3'600'000'000'000;
    scene.play(5, {{300, 300, -70}});
    expect(scene, {{0, 1, 300}});
}

TEST_CASE("a signal that splits or moves stays one", "[tracking]") {
    Scene scene;
    scene.play(5);
    scene.play(5, {{100, 200, -80}});
    scene.play(2, {{100, 140, -80}, {160, 200, -80}});
    scene.play(5, {{100, 200, -80}});
    for (int bin = 600; bin < 900; bin += 10) scene.play(1, {{bin, bin + 9, -80}});
    expect(scene, {{0.5, 1.2, 150}, {1.7, 3, 749.5}});
    CHECK(std::abs(scene.finish().back().bandwidth_hz - 300e3) < 10e3);
}

TEST_CASE("pieces that grow together become one signal", "[tracking]") {
    Scene scene;
    scene.play(5);
    scene.play(1, {{100, 110, -86}, {150, 160, -86}, {190, 200, -86}});
    scene.play(20, {{100, 200, -78}});
    expect(scene, {{0.5, 2.1, 150}});
}

TEST_CASE("two stations that touch for a while stay two", "[tracking]") {
    Scene scene;
    const Scene::Emitter low{100, 150, -70}, high{170, 220, -75};
    scene.play(20, {low, high});
    scene.play(10, {low, high, {151, 169, -80}});
    scene.play(10, {low, high});
    scene.play(10, {low});
    expect(scene, {{0, 5, 125}, {0, 4, 195}});
}

TEST_CASE("join unites tones with nothing between them", "[tracking]") {
    const std::vector<Scene::Emitter> tones{{300, 300, -70}, {360, 360, -70}};
    Scene apart, joined{{.join_hz = 60e3}};
    apart.play(5, tones);
    joined.play(5, tones);
    expect(apart, {{0, 0.5, 300}, {0, 0.5, 360}});
    expect(joined, {{0, 0.5, 330}});
}

TEST_CASE("signals beyond max_open are counted once each", "[tracking]") {
    Scene scene{{.max_open = 2}};
    scene.play(5);
    scene.play(20, {{100, 100, -70}, {200, 200, -70}, {300, 300, -70}, {400, 410, -70}});
    CHECK(scene.status().signals_open == 2);
    scene.play(5);
    scene.play(2, {{700, 700, -70}});
    CHECK(scene.status().signals_dropped == 2);
    expect(scene, {{0.5, 2, 100}, {0.5, 2, 200}, {3, 0.2, 700}});
}

TEST_CASE("each range of a sweep has its own floor, and time goes by sweeps", "[tracking]") {
    Scene scene;
    scene.next.ranges.push_back(scene.next.ranges.front());
    scene.axis().start_hz = 10e6;
    scene.gain_db = [](int) { return 25.0; };
    const auto sweep = [&](std::uint64_t index, const std::vector<Scene::Emitter>& in_second) {
        scene.next.sweep = index;
        scene.next.time_ns = static_cast<std::int64_t>(index) * 5'000'000'000;
        scene.play(1, in_second);
    };
    sweep(0, {{100, 100, -80}});
    sweep(1, {{512, 512, -80}});
    sweep(2, {{512, 512, -80}});
    sweep(3, {});
    CHECK(scene.status().signals == 2);
    sweep(4, {{900, 900, -80}});
    expect(scene, {{0, 5, 10'100}, {5, 10, 10'512}, {20, 5, 10'900}});
}

TEST_CASE("a spectrum costs no allocation", "[tracking]") {
    Scene scene{{.ignored = {{10e3, 20e3}}, .channels = {{"a", {90e3, 110e3}}}}};
    const std::vector<Scene::Emitter> on{{100, 300, -70}, {700, 700, -60}};
    DetectionStatus status;
    const auto round = [&] {
        scene.play(15, on);
        scene.play(5);
        scene.detector.news().clear();
        scene.detector.describe(status);
    };
    round();
    const auto before = allocations();
    for (int i = 0; i < 10; ++i) round();
    const auto after = allocations();
    CHECK(after == before);
    CHECK(status.signals == 22);
}

}  // namespace spectrad::test
