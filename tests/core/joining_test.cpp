#include "core/joining.h"

#include "support/catch.h"

namespace spectrad {
namespace {

using Levels = std::vector<float>;

/// Two ranges, with the same levels in every trace.
Spectra result_of(std::uint64_t sequence, std::uint64_t frames, const Levels& db) {
    const auto range = [&](double start_hz) {
        const auto bins = static_cast<std::uint32_t>(db.size());
        return Spectrum{
            {.start_hz = start_hz, .step_hz = 10, .bins = bins}, sequence * 100, {db, db, db}};
    };
    return {{.sequence = sequence, .duration_s = 0.25, .frames = frames, .lost_samples = 7},
            {Trace::mean, Trace::max, Trace::min},
            {range(1000), range(5000)}};
}

TEST_CASE("results are joined by each trace's rule, and weighted by their frames") {
    SpectraSum sum;
    for (int use = 0; use < 2; ++use) {
        sum.add(result_of(4, 1, {0, -200}));
        sum.add(result_of(6, 3, {10, -200}));
        sum.add(result_of(8, 6, {-10, -200}));
        auto joined = sum.take();
        CHECK(sum.empty());
        CHECK((joined.sequence == 4 && joined.frames == 10 && joined.lost_samples == 21));
        CHECK(joined.duration_s == 0.75);
        REQUIRE(joined.ranges.size() == 2);
        for (auto& range : joined.ranges) {
            CHECK(range.first_sample == 400);
            CHECK(range.levels(Trace::mean).at(0) == Approx(4.99687));  // (1 + 30 + 0.6) / 10
            CHECK(range.levels(Trace::mean).at(1) == -200);
            CHECK(range.levels(Trace::max) == Levels{10, -200});
            CHECK(range.levels(Trace::min) == Levels{-10, -200});
        }
    }
}

TEST_CASE("a sum of one trace holds no other") {
    SpectraSum sum{Trace::min};
    sum.add(result_of(0, 1, {3}));
    sum.add(result_of(2, 1, {2}));
    const auto joined = sum.take();
    CHECK(joined.traces == std::vector{Trace::min});
    CHECK(joined.ranges.at(1).traces == std::array{Levels{}, Levels{}, Levels{2}});
}

TEST_CASE("only a result with the same axes, unit and gain fits a sum") {
    SpectraSum sum;
    sum.add(result_of(0, 1, {0}));
    std::vector others(5, result_of(2, 9, {5}));
    others[1].gain = Gain{.db = 20};
    others[2].ranges[1].axis.start_hz += 1;
    others[3].ranges[0].axis.unit = "dBm";
    others[4].ranges.pop_back();
    for (std::size_t i = 0; i < others.size(); ++i) CHECK(sum.fits(others[i]) == (i == 0));
}

TEST_CASE("a coarser spectrum has the greatest of each run of bins, at the run's middle") {
    const auto fine = result_of(0, 1, {1, 5, 2, -3, -1, -2, -9}).ranges[0];
    auto coarse = coarsened(fine, bins_to_join(7, 3));
    CHECK(coarse.levels(Trace::min) == Levels{5, -1, -9});
    CHECK(coarse.axis == Axis{.start_hz = 1010, .step_hz = 30, .bins = 3});
    CHECK(coarsened(fine, bins_to_join(7, 7)).axis == fine.axis);
    CHECK(bins_to_join(1024, 512) == 2);
    CHECK(bins_to_join(1025, 512) == 3);
}

}  // namespace
}  // namespace spectrad
