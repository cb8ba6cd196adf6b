#include <cmath>
#include <random>

#include "analysis/plan.h"
#include "sources/live/stale_samples.h"
#include "support/catch.h"

using namespace spectrad;
using namespace std::chrono_literals;

namespace {

SweepPlan plan_for(const SweepSettings& sweep, std::uint32_t size, double rate_hz,
                   const Conditioning& converter = {}) {
    const PipelineSettings settings{
        .conditioning = converter, .fft = {.size = size}, .sweep = sweep};
    return make_plan(settings, {.sample_rate_hz = rate_hz}, Pace::unpaced).sweep.value();
}

/// The first rule that the plan breaks, or nothing.
std::string flaw_in(const SweepPlan& plan, const SweepSettings& sweep,
                    const Conditioning& converter = {}) {
    std::vector<std::vector<Hop::Bins>> parts(plan.axes.size());
    std::vector<std::int64_t> hops(plan.axes.size());
    const std::int64_t size = plan.axes[0].fft_size, middle = size / 2;
    const auto edge = static_cast<std::int64_t>(double(size) * sweep.crop / 2);
    const auto kept = size - 2 * edge;
    const double step_hz = plan.axes[0].step_hz;
    for (const auto& hop : plan.hops) {
        const double center_hz = sweep.ranges[hop.range].start_hz + hop.center_bin * step_hz;
        if (std::abs(converter.antenna_hz(hop.center_hz) - center_hz) > 1e-3)
            return "a hop is off the grid";
        const std::int64_t bins = plan.axes[hop.range].bins;
        if (2 * bins > kept && (hop.center_bin < 0 || hop.center_bin >= bins))
            return "a hop is tuned outside a range that is not narrow";
        ++hops[hop.range];
        for (const auto& part : hop.parts) {
            if (part.count == 0) continue;
            parts[hop.range].push_back(part);
            const auto low = std::int64_t{part.first} - hop.center_bin, high = low + part.count - 1;
            if (middle + low < edge || middle + high >= size - edge) return "a cropped bin is used";
            const int guard = kept >= 41 ? 4 : 0;
            if (sweep.remove_dc && low <= guard && high >= -guard) return "a bin at DC is used";
        }
    }
    for (std::size_t index = 0; index < plan.axes.size(); ++index) {
        const auto& axis = plan.axes[index];
        const double beyond_hz =
            axis.start_hz + (axis.bins - 1) * step_hz - sweep.ranges[index].stop_hz;
        std::ranges::sort(parts[index], {}, &Hop::Bins::first);
        std::uint32_t covered = 0;
        for (const auto& part : parts[index])
            if (part.first != std::exchange(covered, covered + part.count))
                return "a hole or a duplicate";
        if (covered != axis.bins) return "the hops do not fill the range";
        if (!sweep.remove_dc && (hops[index] - 1) * kept >= axis.bins) return "a hop too many";
        if ((hops[index] - 2) * kept > 2 * std::int64_t{axis.bins}) return "a pair too many";
        if (axis.start_hz != sweep.ranges[index].start_hz) return "bin 0 is not on the start";
        if (beyond_hz < -1e-5 * step_hz || beyond_hz >= step_hz) return "the bins miss the stop";
    }
    return {};
}

}  // namespace

TEST_CASE("random sweeps cover their ranges once", "[sweep]") {
    std::mt19937 random{GENERATE(1U, 2U)};
    const auto between = [&](double least, double most) {
        return least * std::pow(most / least, std::uniform_real_distribution{}(random));
    };
    for (int trial = 0; trial < 500; ++trial) {
        const auto size = static_cast<std::uint32_t>(between(16, 4096));
        const double rate_hz = std::round(between(250e3, 20e6));
        const Conditioning converter{.frequency_offset_hz = trial % 3 * 62.5e9,
                                     .inverted = trial % 3 == 2};
        SweepSettings sweep{.crop = trial % 5 * 0.2, .remove_dc = trial % 7 > 1};
        for (double hz = between(1e6, 6e9); std::ssize(sweep.ranges) <= trial % 4;) {
            sweep.ranges.push_back({hz, hz + between(10, 300 * rate_hz)});
            hz = sweep.ranges.back().stop_hz + rate_hz / size + between(1, 1e9);
        }
        CAPTURE(trial, size, rate_hz);
        REQUIRE_THAT(flaw_in(plan_for(sweep, size, rate_hz, converter), sweep, converter),
                     Catch::Equals(""));
    }
}

TEST_CASE("wide sweeps keep their frequencies beyond 32 bits", "[sweep]") {
    for (const SweepSettings& sweep :
         {SweepSettings{{{30e6, 1500e6}}, 0.5}, SweepSettings{{{1e6, 6e9}}}})
        CHECK_THAT(flaw_in(plan_for(sweep, 2400, 2.4e6), sweep), Catch::Equals(""));
    const auto plan = plan_for({{{24e6, 1700e6}}}, 2400, 2.4e6);
    CHECK(plan.total_bins() == 1'676'001);
    CHECK(plan.hops.size() == 1266);
    CHECK(plan_for({.ranges = {{24e6, 1700e6}}, .remove_dc = false}, 2400, 2.4e6).hops.size() ==
          932);
}

TEST_CASE("ranges that touch share no bin", "[sweep]") {
    const auto plan = plan_for({{{88e6, 108e6}, {108e6, 137e6}}}, 2400, 2.4e6);
    CHECK(plan.axes[0].bins == 20'000);
    CHECK(plan.axes[1].bins == 29'001);
}

TEST_CASE("hops keep inside a filter that is narrower than the rate", "[sweep]") {
    const PipelineSettings settings{.fft = {.size = 2000},
                                    .sweep = SweepSettings{{{88e6, 108e6}}, GENERATE(0.0, 0.25)}};
    const StreamInfo stream{.sample_rate_hz = 4e6, .bandwidth_hz = 1.536e6};
    auto narrowed = *settings.sweep;
    narrowed.crop = 1 - (1 - narrowed.crop) * 1.537 / 4;
    CHECK_THAT(flaw_in(make_plan(settings, stream, Pace::live).sweep.value(), narrowed),
               Catch::Equals(""));
    CHECK_FALSE(same_plan(stream, {.sample_rate_hz = 4e6}, true));
    CHECK(same_plan(stream, {.sample_rate_hz = 4e6}, false));
}

TEST_CASE("an inverting converter turns the radio's ranges round", "[sweep]") {
    const PipelineSettings settings{
        .conditioning = {.frequency_offset_hz = 5150e6, .inverted = true},
        .sweep = SweepSettings{{{3700e6, 3800e6}, {4000e6, 4200e6}}}};
    CHECK(radio_ranges(settings) == std::vector<FrequencyRange>{{950e6, 1150e6}, {1350e6, 1450e6}});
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
