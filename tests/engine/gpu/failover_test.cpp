#include "engine/gpu/failover.h"

#include <cmath>

#include "engine/gpu/pretend_gpu.h"
#include "engine/gpu/self_test.h"
#include "engine/gpu/stream.h"
#include "support/allocation_counter.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::gpu;
using namespace spectrad::test;
using namespace std::chrono_literals;
using Cause = EngineChange::Cause;

namespace {

struct Rig {
    ~Rig() {
        moods->hangs = moods->hangs_at_start = moods->hangs_at_end = false;
        engine.reset();
        while (DriverThread::count() > 0) std::this_thread::sleep_for(5ms);
    }

    Stream start() {
        engine = make_failover_engine(PretendGpu::factory(moods, job), settings, stop.get_token());
        return Stream{*engine};
    }

    static void steps(Stream& stream, int count) {
        for (int k = 0; k < count; ++k) stream.step();
    }

    static void run_for(Stream& stream, SteadyClock::duration time) {
        stream.run_until([end = SteadyClock::now() + time] { return SteadyClock::now() > end; });
    }

    static void finish_well(Stream& stream) {
        stream.finish();
        CHECK(stream.wrong == 0);
        CHECK(stream.is_accounted_for());
    }

    Job job{.size = 64,
            .hop = 64,
            .average = 7,
            .slot_count = 4,
            .slot_frames = 5,
            .paced_rate_hz = 1e6};
    FailoverSettings settings{.cpu = {.threads = 1}, .hang_after = 1min, .first_retry = 1h};
    std::shared_ptr<Moods> moods = std::make_shared<Moods>();
    std::stop_source stop;
    std::unique_ptr<Engine> engine;
};

}  // namespace

TEST_CASE_METHOD(Rig, "a healthy GPU does all the work, and nothing allocates") {
    settings.spot_checks = {0s, 100};
    auto stream = start();
    const auto before = allocations();
    steps(stream, 98);
    stream.finish();
    const auto after = allocations();
    CHECK(after == before);
    CHECK(stream.from_gpu == 500);
    CHECK(stream.wrong == 0);
    CHECK(stream.checks_passed == 5);
    CHECK(engine->status().fallback_reason == std::nullopt);
}

TEST_CASE_METHOD(Rig, "spot checks come no oftener than their period") {
    settings.spot_checks = {1h, 1};
    auto stream = start();
    steps(stream, 50);
    CHECK(stream.checks_passed == 1);
}

TEST_CASE_METHOD(Rig, "after an error the CPU carries on, with all the samples that can be had") {
    const bool keeps = GENERATE(false, true), stale = GENERATE(false, true);
    CAPTURE(keeps, stale);
    moods->keeps_samples = keeps;
    moods->gives_stale_samples = stale;
    auto stream = start();
    steps(stream, 6);
    moods->fails = true;
    steps(stream, 10);
    finish_well(stream);

    CHECK(stream.from_gpu == 30);
    CHECK(stream.lost == (keeps && !stale ? 0 : 10));
    REQUIRE(stream.changes.size() == 1);
    CHECK(stream.changes[0].cause == Cause::error);
    CHECK(engine->status().fallback_reason == "Pretend: it broke");
    CHECK(engine->status().backend != "opencl");
}

TEST_CASE_METHOD(Rig, "the GPU comes back in mid-spectrum, again and again") {
    settings.first_retry = 1ms;
    settings.longest_retry = 4ms;
    auto stream = start();
    for (std::size_t round = 1; round <= 8; ++round) {
        moods->keeps_samples = round % 2 == 0;
        moods->fails = moods->fails_to_start = true;
        stream.run_until([&] { return stream.changes.size() == 2 * round - 1; });
        moods->fails = moods->fails_to_start = false;
        stream.run_until([&] { return stream.changes.size() == 2 * round; });
        CHECK(stream.changes.back().cause == Cause::recovered);
        CHECK(stream.changes.back().status.fallback_reason == std::nullopt);
        steps(stream, static_cast<int>(round));
    }
    const auto before = stream.from_gpu;
    finish_well(stream);
    CHECK(stream.from_gpu > before);
}

TEST_CASE_METHOD(Rig, "retries back off") {
    settings.first_retry = 10ms;
    auto stream = start();
    moods->fails = moods->fails_to_start = true;
    const auto began = SteadyClock::now();
    stream.run_until([&] { return moods->starts == 6; });
    CHECK(SteadyClock::now() - began >= 10ms + 20ms + 40ms + 80ms + 160ms);
    CHECK(stream.changes.size() == 1);
    finish_well(stream);
}

TEST_CASE_METHOD(Rig, "a hang hands over, and no second thread joins the first") {
    settings.hang_after = 1200ms;
    settings.first_retry = settings.longest_retry = 1ms;
    auto stream = start();
    steps(stream, 3);
    moods->hangs = true;
    run_for(stream, 1500ms);
    steps(stream, 20);
    REQUIRE(stream.changes.size() == 1);
    CHECK(stream.changes[0].cause == Cause::hang);
    CHECK(moods->starts == 1);
    CHECK(DriverThread::any_is_stuck());

    moods->hangs = false;
    stream.run_until([&] { return stream.changes.size() == 2; });
    CHECK(stream.changes[1].cause == Cause::recovered);
    CHECK_FALSE(DriverThread::any_is_stuck());
    finish_well(stream);
}

TEST_CASE_METHOD(Rig, "a retry or a clean-up that hangs stalls nothing") {
    settings.first_retry = settings.longest_retry = 1ms;
    auto stream = start();
    const bool at_start = GENERATE(false, true);
    (at_start ? moods->hangs_at_start : moods->hangs_at_end) = true;
    moods->fails = true;
    stream.run_until([&] { return stream.from_cpu > 500 && moods->starts == 1 + at_start; });
    finish_well(stream);
    CHECK(DriverThread::count() == 1);
    engine.reset();
    CHECK(DriverThread::any_is_stuck());
}

TEST_CASE_METHOD(Rig, "a stop ends the wait for a driver, and is not held against it") {
    settings.hang_after = 1h;
    auto stream = start();
    moods->hangs = true;
    stop.request_stop();
    finish_well(stream);
    CHECK(stream.changes.empty());
    CHECK(engine->status().fallback_reason == std::nullopt);
}

TEST_CASE_METHOD(Rig, "another pipeline's work does not hide a hang") {
    settings.hang_after = 1200ms;
    settings.device_is_cpu = GENERATE(false, true);
    const auto other = std::make_shared<Moods>();
    other->toils = true;
    const DriverThread busy{[other, on_gpu = !settings.device_is_cpu, other_job = job] {
        const auto toil = [&] {
            while (other->toils) continue;
        };
        // On a GPU, not even the threads that the driver starts count.
        const auto helper = on_gpu ? std::jthread{toil} : std::jthread{};
        toil();
        return std::make_unique<PretendGpu>(other, other_job);
    }};
    moods->hangs = true;
    auto stream = start();
    finish_well(stream);
    other->toils = false;
    CHECK_THAT(engine->status().fallback_reason.value_or(""), contains_text("no answer in 1.2 s"));
}

TEST_CASE_METHOD(Rig, "only a thread that serves counts as a user of the device") {
    auto stream = start();
    CHECK(DriverThread::count_serving() == 1);
    moods->hangs_at_end = true;
    const bool fails = GENERATE(true, false);
    CAPTURE(fails);
    if (fails) {
        moods->fails = true;
        steps(stream, 10);
    } else {
        engine.reset();  // Which leaves it stuck in its clean-up.
    }
    CHECK(DriverThread::count() == 1);
    CHECK(DriverThread::count_serving() == 0);
}

TEST_CASE_METHOD(Rig, "a retry stays out of the driver until its probe passes") {
    settings.first_retry = settings.longest_retry = 1ms;
    const auto probes = std::make_shared<std::atomic<int>>(0);
    settings.probe = [probes, factory = PretendGpu::factory(moods, job)](const std::stop_token&) {
        if (++*probes < 4) throw std::runtime_error{"the probe crashed"};
        return factory;
    };
    auto stream = start();
    moods->fails = true;
    stream.run_until([&] { return stream.changes.size() == 1; });
    moods->fails = false;
    stream.run_until([&] { return stream.changes.size() == 2; });
    CHECK(*probes == 4);
    CHECK(moods->starts == 2);
    finish_well(stream);
}

TEST_CASE_METHOD(Rig, "spot checks find a fault in any one frame of the batches") {
    settings.spot_checks = {0s, 1};
    moods->bad_frame = GENERATE(0U, 1U, 2U, 3U, 4U);
    auto stream = start();
    steps(stream, 40);
    REQUIRE(stream.changes.size() == 1);
    CHECK(stream.changes[0].cause == Cause::wrong_result);
}

TEST_CASE_METHOD(Rig, "a driver that fails or hangs at start is an error") {
    settings.at_start = {1s, 1min};
    SECTION("fails") {
        moods->fails_to_start = true;
        CHECK_THROWS_WITH(start(), "it does not start");
    }
    SECTION("hangs") {
        moods->hangs_at_start = true;
        CHECK_THROWS_WITH(start(), contains_text("hung"));
    }
}

TEST_CASE_METHOD(Rig, "a device that is visibly at work is not taken for hung") {
    settings.hang_after = 1200ms;
    settings.device_is_cpu = true;
    auto stream = start();
    moods->toils = true;
    const std::jthread rest{[this] {
        std::this_thread::sleep_for(1500ms);
        moods->toils = false;
    }};
    finish_well(stream);
    CHECK(stream.changes.empty());
}

TEST_CASE("patience grows with the work, and ordinary batches hand over within 2 s") {
    const auto longest = [](std::uint32_t size, std::uint32_t frames, unsigned users) {
        return patience_for({}, work_in_frame(size) * frames, users).in_all.count();
    };
    CHECK(longest(2048, 256, 4) == 1200);
    CHECK(longest(65536, 8, 2) == 1200);
    CHECK(longest(1920, 273, 4) == 1200);
    // The figures in docs/gpu.md.
    CHECK(longest(2048, 256, 16) == Approx(4200).margin(50));
    CHECK(longest(1'000'000, 2, 1) == Approx(1800).margin(50));
    CHECK(longest(1'048'576, 2, 1) == Approx(1900).margin(50));
    CHECK(longest(1'000'003, 2, 1) == Approx(8000).margin(50));
}

TEST_CASE_METHOD(Rig, "a wrong result ends the GPU's service for good, and is not delivered") {
    settings.spot_checks = {0s, 100};
    settings.first_retry = 0s;
    const float gain = GENERATE(1.01F, 0.0F, NAN);
    CAPTURE(gain);
    moods->keeps_samples = true;
    auto stream = start();
    steps(stream, 20);
    moods->gain = gain;
    run_for(stream, 50ms);
    steps(stream, 20);
    finish_well(stream);

    REQUIRE(stream.changes.size() == 1);
    CHECK(stream.changes[0].cause == Cause::wrong_result);
    CHECK(stream.from_gpu == 100);
    CHECK(stream.lost == 0);
    CHECK(moods->starts == 1);
}

TEST_CASE_METHOD(Rig, "the check at the end judges a GPU that no spot check has seen of late") {
    settings.spot_checks = {1h, 1};
    auto stream = start();
    steps(stream, 5);
    finish_well(stream);
    const bool is_right = GENERATE(true, false);
    moods->gain = is_right ? 1.0F : 1.01F;
    stream.check_at_end();
    CHECK(stream.is_accounted_for());
    CHECK(stream.checks_passed == (is_right ? 2 : 1));
    REQUIRE(stream.changes.size() == (is_right ? 0 : 1));
    if (!is_right) CHECK(stream.changes[0].cause == Cause::wrong_result);
}

TEST_CASE("an engine is outrun only if the slots stay full, it is slow, and the time is its own") {
    const auto speed = [](bool behind, double signal_s, std::chrono::milliseconds waited) {
        PaceWatch watch;
        std::optional<double> found;
        for (SteadyClock::time_point now; !found && now.time_since_epoch() < 5s; now += 100ms)
            found = watch.note(behind, signal_s, now + 100ms - waited, now + 100ms);
        return found;
    };
    CHECK(speed(true, 0.05, 100ms) == Approx(0.5));
    CHECK(speed(true, 0.09, 80ms));
    CHECK_FALSE(speed(false, 0.05, 100ms));
    CHECK_FALSE(speed(true, 0.11, 100ms));
    CHECK_FALSE(speed(true, 0.05, 20ms));
}

TEST_CASE_METHOD(Rig, "a GPU that is outrun hands over with every sample, and is not tried again") {
    settings.leaves_slow_gpu = GENERATE(true, false);
    settings.first_retry = 0s;
    moods->batch_ms = 50;
    auto stream = start();
    stream.behind_rate_hz = 32'000;  // A batch lasts 10 ms.
    steps(stream, 15);
    stream.behind_rate_hz = 0;
    run_for(stream, 100ms);
    finish_well(stream);
    CHECK(stream.lost == 0);
    CHECK(moods->starts == 1);
    REQUIRE(stream.changes.size() == (settings.leaves_slow_gpu ? 1 : 0));
    if (settings.leaves_slow_gpu) CHECK(stream.changes[0].cause == Cause::too_slow);
}

TEST_CASE_METHOD(Rig, "a waiting engine computes on the CPU, and then takes the GPU") {
    const bool is_due = GENERATE(false, true);
    settings.probe = [factory = PretendGpu::factory(moods, job)](const std::stop_token&) {
        return factory;
    };
    engine = make_waiting_engine(job, "it crashed", is_due ? 0h : 1h, settings, {});
    CHECK(engine->status().fallback_reason == "it crashed");
    Stream stream{*engine};
    stream.run_until([&] { return is_due ? stream.from_gpu > 0 : stream.from_cpu > 100; });
    finish_well(stream);
    CHECK(moods->starts == (is_due ? 1 : 0));
    CHECK(stream.changes.size() == (is_due ? 1 : 0));
}

TEST_CASE_METHOD(Rig, "NaN from integer samples is caught between spot checks") {
    auto stream = start();
    steps(stream, 2);
    moods->gain = NAN;
    finish_well(stream);
    CHECK(stream.not_finite == 0);
    CHECK(stream.changes.at(0).cause == Cause::wrong_result);
}

TEST_CASE_METHOD(Rig, "NaN input is not held against the GPU") {
    job.format = SampleFormat::cf32;
    settings.spot_checks = {0s, 1};
    auto stream = start();
    for (int k = 0; k < 10; ++k) {
        stream.spoil_next_batch();
        stream.step();
    }
    finish_well(stream);
    CHECK(stream.not_finite >= 10);
    CHECK(stream.changes.empty());
}

TEST_CASE_METHOD(Rig, "the self-test passes a right engine, and fails one that is 0.04 dB off") {
    job.format =
        GENERATE(SampleFormat::cu8, SampleFormat::cs8, SampleFormat::cs16, SampleFormat::cf32);
    job.hop = 24;
    job.with_max = job.with_min = true;
    PretendGpu pretend{moods, job};
    CHECK_NOTHROW(self_test(pretend, settings.cpu));
    moods->gain = 1.01F;
    CHECK_THROWS_WITH(self_test(pretend, settings.cpu), contains_text("where the CPU gets"));
}
