#include <cmath>
#include <random>

#include "analysis/stepped.h"
#include "sources/stored_sample.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

/// Gives a tone of -6 dB in bin 12 of 16, in bursts, and moves the clock on while it is waited for.
struct TimedRadio final : Source {
    explicit TimedRadio(SimulatedClocks& simulated, double rate_hz = 4000)
        : clocks{simulated},
          stream{.format = SampleFormat::cf32, .sample_rate_hz = rate_hz},
          true_rate_hz{rate_hz} {}

    Pace pace() const noexcept override { return stream.live_pipe ? Pace::unpaced : Pace::live; }
    std::string name() const override { return "the radio"; }
    const StreamInfo& info() const noexcept override { return stream; }
    bool tunable() const noexcept override { return true; }
    Tuned retune(const Retune& change) override {
        stream.center_hz = change.center_hz.value();
        news = {ReadStatus::changed};
        return {stream.center_hz};
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        if (news) return *std::exchange(news, std::nullopt);
        while (waiting == 0) {
            const auto end_ns = taken_ns + duration_ns(burst, true_rate_hz);
            const auto due_ns = std::max(end_ns + delay_ns, held_until_ns);
            if (due_ns > clocks.now_ns + timeout.count() * millisecond) {
                clocks.now_ns += timeout.count() * millisecond;
                return {ReadStatus::timeout};
            }
            clocks.now_ns = std::max(clocks.now_ns, due_ns);
            taken_ns = end_ns;
            delay_ns = random() % (most_delay_ms * millisecond);
            // Whole bursts go, as evenly as can be.
            to_drop += dropped_share;
            if (to_drop < 1) waiting = burst;
            if (to_drop >= 1) to_drop -= 1, dropped += burst;
        }
        const auto count = std::min<std::uint64_t>({waiting, into.size() / 8, longest_read});
        constexpr std::array<std::array<float, 2>, 4> tone{
            {{0.5F, 0}, {0, 0.5F}, {-0.5F, 0}, {0, -0.5F}}};
        for (std::size_t n = 0; n < count; ++n, ++given) {
            auto sample = tone[given % 4];
            sample[0] += dc;
            if (spoilt > 0) --spoilt, sample[1] = spoiler;
            store_sample<float>(into.data(), n, sample);
        }
        waiting -= count;
        return {ReadStatus::ok, count};
    }

    SimulatedClocks& clocks;
    StreamInfo stream;
    double true_rate_hz, dropped_share = 0;
    std::uint64_t burst = 220, longest_read = UINT64_MAX, spoilt = 0;
    float dc = 0, spoiler = 0;
    std::int64_t held_until_ns = 0, taken_ns = second, most_delay_ms = 3, delay_ns = 0;
    std::optional<ReadResult> news;

    std::uint64_t waiting = 0, given = 0, dropped = 0;
    double to_drop = 0;
    std::minstd_rand random{1};
};

struct Bench {
    void run_for(double seconds) {
        if (!pipeline) pipeline.emplace(radio, clocks, record);
        const auto end_ns = clocks.now_ns + std::llround(seconds * 1e9);
        while (clocks.now_ns < end_ns) {
            pipeline->step();
            was_unhealthy = was_unhealthy || !problem().empty();
        }
    }
    std::string problem() { return pipeline->reporter.status().data_problem.value_or(""); }
    const Counters& counters() { return pipeline->reporter.counters(); }
    /// How long before the last sample that has come the last spectrum ends, by its header.
    double age_s() const {
        const auto& last = record.spectra.back();
        return double(radio.taken_ns + clocks.offset_ns - last.time_ns) / 1e9 - last.duration_s;
    }

    SimulatedClocks clocks;
    TimedRadio radio{clocks};
    Record record;
    std::optional<SteppedPipeline> pipeline;
    bool was_unhealthy = false;
};

}  // namespace

TEST_CASE_METHOD(Bench, "a radio at four times its rate publishes nothing", "[rate]") {
    radio.stream.usual_rates_hz = {16'384};
    radio.true_rate_hz = 16'384;
    radio.burst = 1048;
    run_for(10);
    CHECK(record.spectra.empty());
    CHECK(counters().withheld > 1000);
    CHECK(counters().lost == 0);
    CHECK_THAT(problem(), contains_text("not the 4 kS/s asked for"));
}

TEST_CASE_METHOD(Bench, "nothing is published while a rate is proven wrong", "[rate]") {
    // A surplus is proof by itself, and a shortfall only if the radio has that rate.
    radio.true_rate_hz = GENERATE(4040, 4700, 9000, 3413, 1000);
    if (radio.true_rate_hz < 4000) radio.stream.usual_rates_hz = {1000, 3413, 4000};
    CAPTURE(radio.true_rate_hz);
    run_for(6);
    const auto published = record.spectra.size();
    for (int look = 0; look < 60; ++look) {
        run_for(0.5);
        REQUIRE_THAT(problem(), contains_text("spectra are withheld"));
    }
    CHECK(record.spectra.size() == published);
    CHECK(counters().lost == 0);

    radio.true_rate_hz = 4000;
    run_for(8);
    CHECK(problem().empty());
    CHECK(record.spectra.size() > published);
}

TEST_CASE_METHOD(Bench, "a rate that looks wrong is withheld before it is proven so", "[rate]") {
    radio.true_rate_hz = GENERATE(4266, 4700, 3413, 1000);
    if (radio.true_rate_hz < 4000) radio.stream.usual_rates_hz = {1000, 3413, 4000};
    CAPTURE(radio.true_rate_hz);
    run_for(2.5);
    const auto published = record.spectra.size();
    run_for(10);
    CHECK(record.spectra.size() == published);
}

TEST_CASE_METHOD(Bench, "a radio that is asked for more than any usual rate must show it",
                 "[rate]") {
    radio.stream.usual_rates_hz = {2048, 3200};
    radio.true_rate_hz = GENERATE(2048, 4000);
    run_for(1);
    CHECK(record.spectra.empty() == (radio.true_rate_hz < 4000));
    run_for(9);
    CHECK(record.spectra.empty() == (radio.true_rate_hz < 4000));
}

TEST_CASE_METHOD(Bench, "a hold-up just after the start is no other rate", "[rate]") {
    radio.stream.usual_rates_hz = {2000, 3413, 4266};
    radio.burst = GENERATE(40, 220, 2000);
    run_for(GENERATE(0.01, 0.3, 0.6, 1.2));
    radio.held_until_ns = clocks.now_ns + GENERATE(80, 200, 700, 1500) * millisecond;
    run_for(6);
    CHECK_FALSE(was_unhealthy);
    CHECK(counters().withheld == 0);
}

TEST_CASE_METHOD(Bench, "a shortfall is published, and counted as lost", "[rate]") {
    radio.stream.usual_rates_hz = {2000, 3413, 4000};
    const double share = GENERATE(0.3, 0.03, 0.002);
    const bool in_bursts = GENERATE(false, true);
    CAPTURE(share, in_bursts);
    radio.dropped_share = in_bursts ? share : 0;
    radio.true_rate_hz *= in_bursts ? 1 : 1 - share;
    run_for(100);
    for (int look = 0; look < 100; ++look) {
        run_for(5);
        REQUIRE_THAT(problem(), contains_text("counted as lost"));
    }
    CHECK(double(counters().lost) / double(counters().position) == Approx(share).epsilon(0.1));
    CHECK(counters().withheld == 0);
    CHECK(counters().discarded == 0);
    CHECK(std::abs(age_s()) < (in_bursts ? 0.1 + 2 * share : 0.12));

    radio.dropped_share = 0;
    radio.true_rate_hz = 4000;
    run_for(60);
    CHECK(problem().empty());
}

TEST_CASE_METHOD(Bench, "drift, bursts and hold-ups are no fault of the rate", "[rate]") {
    radio.stream.usual_rates_hz = {2000, 3413, 4266};
    radio.true_rate_hz *= 1 + GENERATE(-500e-6, 500e-6);
    radio.burst = GENERATE(40, 220, 4000);
    for (int round = 0; round < 60; ++round) {
        run_for(7.3);
        radio.held_until_ns = clocks.now_ns + round % 10 * (190 * millisecond);
    }
    CHECK_FALSE(was_unhealthy);
    CHECK(counters().lost == 0);
    CHECK(counters().withheld == 0);
}

TEST_CASE_METHOD(Bench, "bursts that are each late by another amount are no loss", "[rate]") {
    radio.stream.usual_rates_hz = {2000, 3413, 4266};
    radio.burst = 4000;
    radio.most_delay_ms = GENERATE(60, 300);
    run_for(300);
    CHECK_FALSE(was_unhealthy);
    CHECK(counters().lost == 0);

    radio.dropped_share = 0.05;
    run_for(300);
    CHECK(double(counters().lost) == Approx(double(radio.dropped)).epsilon(0.15));
}

TEST_CASE_METHOD(Bench, "a sweep keeps true time over a day of silent loss", "[rate][sweep]") {
    radio.stream.sample_rate_hz = radio.true_rate_hz = 200;
    radio.burst = 11;
    radio.dropped_share = 0.03;
    pipeline.emplace(radio, clocks, record,
                     PipelineSettings{.fft = {.size = 16, .overlap = 0},
                                      .spectrum = {.average = 1},
                                      .sweep = SweepSettings{{{1000, 1350}}}});
    REQUIRE(pipeline->plan.sweep->hops.size() == 4);
    constexpr double sweep_s = 4 * 16 / 200.0;
    double worst_s = 0;
    record.on_spectra = [&](const Spectra& sweep) {
        const auto ended_ns = radio.taken_ns - duration_ns(radio.waiting, 200) + clocks.offset_ns;
        worst_s = std::max(worst_s, std::abs(double(ended_ns - sweep.time_ns) / 1e9 - sweep_s));
    };
    // Emulation is some thirty times slower.
    const auto span_ns = sizeof(void*) == 4 ? hour / 2 : 24 * hour;
    while (clocks.now_ns < span_ns) pipeline->step();
    CHECK(worst_s < sweep_s / 2);
    CHECK(double(counters().spectra) ==
          Approx(0.97 * double(span_ns) / 1e9 / sweep_s).epsilon(0.01));
    CHECK(double(counters().lost) == Approx(double(radio.dropped)).epsilon(0.02));
}

TEST_CASE_METHOD(Bench, "a live pipe that falls 2 s behind has a gap, and true time", "[pipe]") {
    radio.stream.live_pipe = true;
    run_for(5);
    SECTION("a pause") {
        radio.taken_ns += 6 * second;
        run_for(8);
        CHECK(double(counters().lost) == Approx(6 * 4000).margin(40));
        CHECK(std::ranges::count_if(record.spectra, &Heading::lost_samples) == 1);
    }
    SECTION("a pause that a backlog makes up for") {
        radio.held_until_ns = clocks.now_ns + 6 * second;
        run_for(15);
        CHECK(double(counters().used) == Approx(20 * 4000).margin(400));
    }
    SECTION("a hold-up of its reader's making is none") {
        clocks.now_ns += 6 * second;
        run_for(3);
        CHECK(counters().lost == 0);
    }
    SECTION("nor is a fast crystal") {
        radio.true_rate_hz *= 1.0005;
        run_for(1000);
        CHECK(counters().lost == 0);
    }
    CHECK(std::abs(age_s()) < 0.1);
    CHECK(std::ranges::is_sorted(record.spectra, {}, &Heading::time_ns));
}

TEST_CASE_METHOD(Bench, "a live pipe that runs ahead keeps its samples' time", "[pipe]") {
    radio.stream.live_pipe = true;
    radio.true_rate_hz *= 200;
    run_for(0.4);
    CHECK(counters().lost == 0);
    const auto &first = record.spectra.front(), &last = record.spectra.back();
    CHECK(last.first_sample > 300'000);
    CHECK(last.time_ns - first.time_ns == duration_ns(last.first_sample, 4000));
}

TEST_CASE("spectra that stop while the source goes on are noticed") {
    using Flow = FlowWatch::Flow;
    const auto fault = GENERATE(Flow::sound, Flow::withheld, Flow::starved);
    Counters counters;
    FlowWatch watch;
    std::int64_t now_ns = 0;
    auto flow = Flow::sound;
    // No spectrum comes in a minute, which is no fault in a long average.
    for (int tick = 0; tick < 120; ++tick) {
        counters.position += fault == Flow::starved ? tick % 2 : 500'000;
        counters.withheld += fault == Flow::withheld;
        flow = watch.look(counters, true, 1e6, now_ns += second / 2);
        if (tick < 4 || tick > 7) CHECK(flow == (tick < 4 ? Flow::sound : fault));
    }
    ++counters.spectra;
    CHECK(watch.look(counters, true, 1e6, now_ns + second / 2) == Flow::sound);
}

TEST_CASE("whatever a source does, its samples add up and later spectra are right") {
    const std::uint32_t seed = GENERATE(range(0U, sizeof(void*) == 4 ? 12U : 40U));
    CAPTURE(seed);
    std::mt19937 random{seed};
    SimulatedClocks clocks;
    auto owned = std::make_unique<TimedRadio>(clocks);
    auto& radio = *owned;
    radio.stream.usual_rates_hz = {2000, 16'000};
    PipelineSettings settings{.conditioning = {.remove_dc = seed % 4 == 1},
                              .fft = {.size = 16, .overlap = seed % 3 * 0.25},
                              .spectrum = {.average = 1 + seed % 9}};
    if (seed % 4 == 2) settings.sweep = {.ranges = {{0, 3750}}, .crop = 0, .remove_dc = false};
    std::unique_ptr<Source> source = std::move(owned);
    if (settings.conditioning.remove_dc) radio.dc = 0.1F;
    Record record;
    record.on_spectra = [](const Spectra&) {};
    SteppedPipeline pipeline{*source, clocks, record, settings};
    const auto run_for = [&](std::int64_t span_ns) {
        for (const auto end_ns = clocks.now_ns + span_ns; clocks.now_ns < end_ns;) pipeline.step();
    };

    for (int mishap = 0; mishap < 25; ++mishap) {
        const auto some_ns = static_cast<std::int64_t>(random() % 1900) * millisecond;
        switch (random() % 8) {
            case 0: radio.held_until_ns = clocks.now_ns + some_ns; break;
            case 1: radio.taken_ns += some_ns; break;
            case 2: radio.longest_read = 1 + random() % 40; break;
            case 3: radio.burst = 1 + random() % 4000; break;
            case 4: radio.true_rate_hz = std::array{2000, 2800, 4000, 16'000}[random() % 4]; break;
            case 5: radio.dropped_share = random() % 3 * 0.1; break;
            case 6:
                radio.taken_ns += some_ns;
                radio.news = {ReadStatus::gap,
                              static_cast<std::uint64_t>(random() % 2 * some_ns * 4000 / second)};
                break;
            default:
                radio.spoiler = std::array{NAN, INFINITY, 1e5F, -1e15F, 3e38F}[random() % 5];
                radio.spoilt = random() % 2 ? 1 : random() % 3000;
        }
        run_for(static_cast<std::int64_t>(random() % 3000) * millisecond);
    }
    radio.true_rate_hz = 4000;
    radio.dropped_share = 0;
    radio.burst = 220;
    run_for(100 * second);

    const auto& counters = pipeline.reporter.counters();
    const std::uint64_t lost = counters.lost;
    record.on_spectra = nullptr;
    run_for(2 * second);
    CHECK(pipeline.reporter.status().data_problem.value_or("").empty());
    REQUIRE(record.spectra.size() > 40);
    double worst_db = 0, floor_db = -200;
    for (const auto& spectrum : record.spectra) {
        worst_db = std::max(worst_db, std::abs(spectrum.db[12] + 6.0206));
        floor_db = std::max<double>(floor_db, std::ranges::max(std::span{spectrum.db}.first(10)));
    }
    CHECK(worst_db < 0.02);
    CHECK(floor_db < -70);
    const auto age_ns = radio.taken_ns + clocks.offset_ns - record.spectra.back().time_ns;
    CHECK(age_ns > 0);
    CHECK(age_ns < 150 * millisecond);

    pipeline.finish();
    CHECK(counters.lost == lost);
    CHECK(counters.used + counters.lost + counters.discarded == counters.position);
    CHECK(radio.given == counters.used + counters.discarded);
}
