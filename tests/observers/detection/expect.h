#pragma once

#include <cmath>

#include "scene.h"
#include "support/catch.h"

namespace spectrad::test {

struct Expected {
    double start_s, duration_s, center_khz;
};

/// These, in order of frequency, are all the signals there were.
inline void expect(Scene& scene, const std::vector<Expected>& wanted) {
    const auto found = scene.finish();
    for (const auto& signal : found)
        UNSCOPED_INFO(signal.time_ns << " ns, " << signal.duration_s << " s, " << signal.center_hz);
    REQUIRE(found.size() == wanted.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        CAPTURE(i, found[i].time_ns, found[i].duration_s, found[i].center_hz);
        CHECK(std::abs(static_cast<double>(found[i].time_ns) / 1e9 - wanted[i].start_s) < 1e-6);
        CHECK(std::abs(found[i].duration_s - wanted[i].duration_s) < 1e-6);
        CHECK(std::abs(found[i].center_hz / 1000 - wanted[i].center_khz) < 2);
    }
}

}  // namespace spectrad::test
