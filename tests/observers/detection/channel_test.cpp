#include "expect.h"

namespace spectrad::test {

TEST_CASE("occupancy is the share of its window, and ignores the next channel", "[channels]") {
    Scene scene{{.channels = {{"busy", {100e3, 125e3}}, {"next", {125e3, 150e3}}},
                 .occupancy_window_s = 10}};
    const auto occupancy = [&](int index) {
        return scene.status().channels[index].occupancy.value();
    };
    scene.play(30);
    scene.play(10, {{99, 127, -70}});
    CHECK(std::abs(occupancy(0) - 0.25) < 1e-6);
    CHECK(occupancy(1) == 0);
    scene.play(80);
    CHECK(std::abs(occupancy(0) - 0.1) < 0.003);
    scene.play(25);
    CHECK(occupancy(0) == 0);
}

TEST_CASE("a channel has figures only while all of it is observed", "[channels]") {
    Scene scene{{.channels = {{"in", {100e3, 125e3}}, {"across the edge", {1000e3, 1030e3}}}}};
    CHECK_FALSE(scene.status().channels[0].power_db);
    scene.play(1);
    CHECK(scene.status().channels[0].power_db);
    CHECK_FALSE(scene.status().channels[1].power_db);
    scene.axis().start_hz += 500e3;
    scene.play(1);
    CHECK_FALSE(scene.status().channels[0].occupancy);
    CHECK(scene.status().channels[1].occupancy == 0);
}

TEST_CASE("a channel takes its share of the bins at its ends", "[channels]") {
    const auto width_hz = GENERATE(200.0, 1000.0, 1700.0, 12'500.0, 1500e3);
    Scene scene{{.channels = {{"a", {100'200, 100'200 + width_hz}}}}, 2048};
    scene.play(1, {{0, 2047, -30}});
    const double wanted_db = -30 + 10 * std::log10(width_hz / scene.axis().rbw_hz);
    CHECK(std::abs(scene.status().channels[0].power_db.value() - wanted_db) < 0.001);
}

}  // namespace spectrad::test
