#include "expect.h"

namespace spectrad::test {

TEST_CASE("the floor follows the passband", "[floor]") {
    Scene scene;
    const auto shape = GENERATE(0, 1, 2);
    scene.gain_db = [shape](int bin) {
        const double x = (bin - 512) / 512.0;
        if (shape == 0) return 15 * x;
        if (shape == 1) return -20 * std::pow(x, 4);
        return -std::clamp((std::abs(x) - 0.8) * 1000, 0.0, 60.0);  // A decimator's cliffs.
    };
    scene.play(30);
    scene.play(3, {{150, 152, -86}, {600, 602, -86}, {880, 882, -86}});
    scene.play(10);
    expect(scene, {{3, 0.3, 151}, {3, 0.3, 601}, {3, 0.3, 881}});
}

TEST_CASE("a long transmission outlasts drift, and leaves no trace", "[floor]") {
    const auto width = GENERATE(2, 600);
    const auto drift_db = GENERATE(-15.0, 15.0);
    CAPTURE(width, drift_db);
    Scene scene;
    scene.play(20);
    for (int step = 0; step < 100; ++step) {
        scene.gain_db = [=](int) { return drift_db * step / 100; };
        // A neighbour that comes and goes must not walk the floor away.
        if (step % 2)
            scene.play(10, {{200, 200 + width, -87}});
        else
            scene.play(10, {{200, 200 + width, -87}, {170, 185, -96}});
    }
    scene.play(5);
    scene.play(3, {{200 + width, 200 + width, -87}});
    expect(scene, {{2, 100, 200 + width / 2.0}, {102.5, 0.3, 200.0 + width}});
}

TEST_CASE("a station that is on from the start is found, and leaves no hole", "[floor]") {
    Scene scene;
    scene.play(300, {{600, 800, -70}});
    scene.play(4);
    scene.play(3, {{750, 750, -87}});
    scene.play(20);
    expect(scene, {{0, 30, 700}, {30.4, 0.3, 750}});
}

TEST_CASE("each of a crowd of carriers is found from the start", "[floor]") {
    Scene scene;
    std::vector<Scene::Emitter> carriers;
    std::vector<Expected> wanted;
    for (int bin = 2; bin < 1010; bin += 20) {
        carriers.push_back({bin, bin + 7, -70});
        wanted.push_back({0, 5, bin + 3.5});
    }
    scene.play(50, carriers);
    expect(scene, wanted);
}

TEST_CASE("what is wider than floor_width from the start blinds only while it lasts", "[floor]") {
    Scene scene{{.floor_width_hz = 100e3}};
    scene.play(50, {{600, 800, -70}});
    scene.play(3);
    scene.play(3, {{700, 700, -86}});
    scene.play(5);
    scene.play(5, {{600, 800, -70}});
    expect(scene, {{5.3, 0.3, 700}, {6.1, 0.5, 700}});
}

TEST_CASE("a signal that fades in over minutes is not taken for the floor", "[floor]") {
    Scene scene;
    for (int step = 0; step < 100; ++step) scene.play(20, {{300, 400, -110 + step * 0.26}});
    const auto found = scene.finish();
    REQUIRE_FALSE(found.empty());
    CHECK(std::ranges::max(found, {}, &SignalEvent::duration_s).duration_s > 20);
}

TEST_CASE("a step in gain is no signal, and ends none", "[floor]") {
    const auto step_db = GENERATE(-30.0, -8.0, 5.0, 12.0, 30.0);
    CAPTURE(step_db);
    Scene scene;
    const Scene::Emitter station{100, 200, -84}, spike{512, 512, -70};
    // Beyond the filter's edges the converter's own noise counts too, and does not move.
    const auto edge = [](int bin) { return bin < 30 || bin > 990; };
    scene.gain_db = [=](int bin) { return edge(bin) ? -20 : 0; };
    scene.play(30, {station, spike});
    scene.gain_db = [=](int bin) { return edge(bin) ? step_db / 2 - 20 : step_db; };
    scene.play(1, {station, spike});
    scene.play(3, {station, spike, {700, 700, -85}});
    scene.play(30, {station, spike});
    expect(scene, {{0, 6.4, 150}, {3.1, 0.3, 700}});
}

TEST_CASE("noise after digital silence is no signal", "[floor]") {
    Scene scene;
    for (int round = 0; round < 2; ++round) {
        scene.gain_db = [](int) { return -500.0; };
        scene.play(10);
        scene.gain_db = [](int) { return 0.0; };
        scene.play(10);
    }
    scene.play(3, {{700, 700, -85}});
    expect(scene, {{4, 0.3, 700}});
}

TEST_CASE("the default threshold stays clear of noise at any size and average", "[floor]") {
    const auto bins = GENERATE(16U, 100U, 250U, 2048U, 40'000U);
    const auto frames = GENERATE(1U, 2U, 4U, 64U);
    CAPTURE(bins, frames);
    Scene scene{{}, bins, frames};
    const int spectra = static_cast<int>(200'000 / bins);
    scene.play(spectra);
    scene.play(3, {{3, 3, -75}});
    expect(scene, {{spectra * 0.1, 0.3, 3}});
}

TEST_CASE("a spectrum that is cut short raises no alarm", "[floor]") {
    Scene scene{{.threshold_db = 6}, 8192, 64};
    scene.play(5);
    scene.next.frames = 1;
    scene.next.cut_short = true;
    scene.play(1);
    expect(scene, {});
}

TEST_CASE("the DC spike is no signal, but a burst on top of it is", "[floor]") {
    Scene scene;
    const Scene::Emitter spike{512, 512, -70}, skirts{511, 513, -76};
    scene.play(30, {spike, skirts});
    scene.play(3, {spike, skirts, {512, 512, -55}});
    scene.play(30, {spike, skirts});
    expect(scene, {{3, 0.3, 512}});
}

TEST_CASE("splatter over the whole band does not make a DC spike of a burst", "[floor]") {
    Scene scene;
    const Scene::Emitter burst{512, 512, -80};
    scene.play(30);
    scene.play(2, {burst});
    scene.gain_db = [](int) { return 18.0; };
    scene.play(1, {{512, 512, -98}});
    scene.gain_db = [](int) { return 0.0; };
    scene.play(10, {burst});
    scene.play(5);
    expect(scene, {{3, 1.3, 512}});
}

TEST_CASE("an ignored range hides what is in it, and parts nothing", "[floor]") {
    Scene scene{{.ignored = {{295e3, 305e3}, {100e3, 120e3}, {110e3, 130e3}}}};
    const Scene::Emitter spur{299, 301, -40}, pager{102, 128, -60};
    scene.play(10, {spur});
    scene.play(5, {spur, pager, {140, 140, -80}, {250, 350, -80}});
    const auto found = scene.finish();
    expect(scene, {{1, 0.5, 140}, {1, 0.5, 300}});
    CHECK(found.back().peak_db < -79);
}

}  // namespace spectrad::test
