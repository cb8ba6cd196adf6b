#include "observers/loops.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "core/maxima.h"
#include "support/catch.h"

namespace spectrad::loops {
namespace {

std::vector<float> seeded_decibels(std::size_t count) {
    std::mt19937 random{static_cast<std::uint32_t>(count)};
    std::vector<float> values(count);
    for (auto& value : values) value = std::uniform_real_distribution<float>{-200, 20}(random);
    return values;
}

}  // namespace

TEST_CASE("cells match plain loops", "[loops]") {
    const auto count = GENERATE(as<std::size_t>{}, 1, 63, 256, 1025);
    const auto width = GENERATE(as<std::size_t>{}, 1, 4, 16, 64);
    const auto values = seeded_decibels(count);
    std::vector<float> means((count + width - 1) / width), greatest(means.size());
    summarise_cells(values, width, means.data(), greatest.data());
    for (std::size_t cell = 0; cell < means.size(); ++cell) {
        const auto part =
            std::span{values}.subspan(cell * width, std::min(width, count - cell * width));
        const double sum = std::accumulate(part.begin(), part.end(), 0.0);
        REQUIRE(std::abs(means[cell] - sum / static_cast<double>(part.size())) < 1e-3);
        REQUIRE(greatest[cell] == std::ranges::max(part));
    }
}

TEST_CASE("power matches a sum in double", "[loops]") {
    const auto values = seeded_decibels(GENERATE(1, 2, 3, 4, 7, 1024, 5001));
    double sum = 0, moment = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        sum += std::pow(10.0, values[i] / 10.0);
        moment += std::pow(10.0, values[i] / 10.0) * static_cast<double>(i);
    }
    const auto power = power_of(values, greatest_of(values));
    CHECK(std::abs(10 * std::log10(power.sum / sum)) < 0.001);
    CHECK(std::abs(power.centre - moment / sum) < 0.05);
}

TEST_CASE("sliding extremes match plain loops", "[loops]") {
    const auto width = GENERATE(as<std::size_t>{}, 1, 2, 3, 8, 21, 101);
    const auto values = seeded_decibels(101);
    auto least = values, greatest = values;
    slide_least(least, width);
    slide_greatest(greatest, width);
    for (std::size_t i = 0; i + width <= values.size(); ++i) {
        const auto [low, high] = std::ranges::minmax(std::span{values}.subspan(i, width));
        REQUIRE((least[i] == low && greatest[i] == high));
    }
}

}  // namespace spectrad::loops
