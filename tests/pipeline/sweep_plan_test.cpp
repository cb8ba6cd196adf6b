#include <cmath>
#include <random>

#include "pipeline/plan.h"
#include "sources/live/arrears.h"
#include "sources/live/stale_samples.h"
#include "support/catch.h"

using namespace spectrad;
using namespace std::chrono_literals;

namespace {

SweepPlan plan_for(const SweepSettings& sweep, std::uint32_t size, double rate_hz,
                   double offset_hz = 0) {
    const PipelineSettings settings{
        .conditioning = {.frequency_offset_hz = offset_hz}, .fft = {.size = size}, .sweep = sweep};
    return make_plan(settings, {.sample_rate_hz = rate_hz}, Pace::unpaced).sweep.value();
}

/// The first rule that the plan breaks, or nothing.
std::string flaw_in(const SweepPlan& plan, const SweepSettings& sweep, double offset_hz) {
    std::vector<std::uint32_t> covered(plan.axes.size()), hops(plan.axes.size());
    const std::uint32_t size = plan.axes[0].fft_size, middle = size / 2;
    const auto edge = static_cast<std::uint32_t>(size * sweep.crop / 2);
    const double step_hz = plan.axes[0].step_hz;
    double last_hz = -INFINITY;
    for (const auto& hop : plan.hops) {
        const auto& range = sweep.ranges[hop.range];
        const double center_hz = hop.center_hz + offset_hz;
        if (center_hz <= std::exchange(last_hz, center_hz)) return "the hops do not ascend";
        if (center_hz < range.start_hz - 1e-3 || center_hz > range.stop_hz + step_hz)
            return "a hop is tuned outside its range";
        if (hop.bins == 0 || hop.first_bin != covered[hop.range]) return "a hole or a duplicate";
        covered[hop.range] += hop.bins;
        ++hops[hop.range];
        if (hop.first_fft_bin < edge || hop.first_fft_bin + hop.bins > size - edge)
            return "a cropped bin is used";
        const double heard_hz = center_hz + (double(hop.first_fft_bin) - middle) * step_hz;
        if (std::abs(heard_hz - (range.start_hz + hop.first_bin * step_hz)) > 1e-3)
            return "a hop is off the grid";
    }
    for (std::size_t index = 0; index < plan.axes.size(); ++index) {
        const auto& axis = plan.axes[index];
        const double beyond_hz =
            axis.start_hz + (axis.bins - 1) * step_hz - sweep.ranges[index].stop_hz;
        if (covered[index] != axis.bins) return "the hops do not fill the range";
        if ((hops[index] - 1) * (size - 2 * edge) >= axis.bins) return "a hop too many";
        if (axis.start_hz != sweep.ranges[index].start_hz) return "bin 0 is not on the start";
        if (beyond_hz < -1e-5 * step_hz || beyond_hz >= step_hz) return "the bins miss the stop";
    }
    return {};
}

}  // namespace

TEST_CASE("random sweeps ascend, and cover their ranges once", "[sweep]") {
    std::mt19937 random{GENERATE(1U, 2U)};
    const auto between = [&](double least, double most) {
        return least * std::pow(most / least, std::uniform_real_distribution{}(random));
    };
    for (int trial = 0; trial < 500; ++trial) {
        const auto size = static_cast<std::uint32_t>(between(16, 4096));
        const double rate_hz = std::round(between(250e3, 20e6)), offset_hz = trial % 3 * -62.5e6;
        SweepSettings sweep{.crop = trial % 5 * 0.2};
        for (double hz = between(1e6, 6e9); std::ssize(sweep.ranges) <= trial % 4;) {
            sweep.ranges.push_back({hz, hz + between(10, 300 * rate_hz)});
            hz = sweep.ranges.back().stop_hz + rate_hz / size + between(1, 1e9);
        }
        CAPTURE(trial, size, rate_hz);
        REQUIRE_THAT(flaw_in(plan_for(sweep, size, rate_hz, offset_hz), sweep, offset_hz),
                     Catch::Equals(""));
    }
}

TEST_CASE("wide sweeps keep their frequencies beyond 32 bits", "[sweep]") {
    for (const SweepSettings& sweep :
         {SweepSettings{{{30e6, 1500e6}}, 0.5}, SweepSettings{{{1e6, 6e9}}}})
        CHECK_THAT(flaw_in(plan_for(sweep, 2400, 2.4e6), sweep, 0), Catch::Equals(""));
    const auto plan = plan_for({{{24e6, 1700e6}}}, 2400, 2.4e6);
    CHECK(plan.total_bins() == 1'676'001);
    CHECK(plan.hops.size() == 932);
}

TEST_CASE("ranges that touch share no bin", "[sweep]") {
    const auto plan = plan_for({{{88e6, 108e6}, {108e6, 137e6}}}, 2400, 2.4e6);
    CHECK(plan.axes[0].bins == 20'000);
    CHECK(plan.axes[1].bins == 29'001);
}

TEST_CASE("the radio is not tuned to a range's middle or to a channel", "[sweep]") {
    const double middle_hz = GENERATE(100e6, 433.92e6, 145.5125e6);
    const auto size = GENERATE(240U, 2400U, 240'000U);
    const auto plan = plan_for({{{middle_hz - 5e5, middle_hz + 5e5}}}, size, 2.4e6);
    CHECK(std::abs(plan.hops.at(0).center_hz - middle_hz) >= 2000);
    CHECK(std::abs(std::remainder(plan.hops.at(0).center_hz, 12'500)) >= 2000);
}

TEST_CASE("samples that were held up across a retune are stale", "[sweep]") {
    SteadyClock::time_point now;
    Arrears arrears{1e6};
    for (int burst = 0; burst < 10; ++burst) arrears.note(10'000, now += 10ms);
    CHECK(arrears.samples(now) == Approx(0).margin(1));

    // The link stops 200 ms before the retune, and gives it all 300 ms after.
    now += 200ms;
    StaleSamples stale{1e6, 10'000, 0.03, now, arrears.samples(now)};
    stale.queue_is_empty(now);
    now += 300ms;
    int discarded = 0;
    while (discarded < 100 && stale.take(10'000, now)) ++discarded;
    CHECK(discarded >= 21);
    CHECK(discarded <= 23);

    // Samples that never come are not waited for ever after.
    for (int burst = 0; burst < 500; ++burst) arrears.note(10'000, now += 10ms);
    CHECK(arrears.samples(now) == Approx(0).margin(1));
}
