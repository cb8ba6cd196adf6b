// The real OpenCL engine on the strict T760, behind failover.

#include <fmt/core.h>

#include "engine/gpu/failover.h"
#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/kernel_cache.h"
#include "engine/gpu/self_test.h"
#include "engine/gpu/stream.h"
#include "engine/gpu/survey.h"
#include "fakes/t760/t760.h"
#include "support/catch.h"
#include "support/engine_check.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::gpu;
using namespace spectrad::test;
using namespace std::chrono_literals;

namespace {

const Job small_job{
    .size = 64, .hop = 64, .average = 7, .slot_count = 3, .slot_frames = 5, .paced_rate_hz = 1e6};

std::unique_ptr<Engine> start(const Job& job, const std::filesystem::path& cache_folder = {},
                              std::chrono::milliseconds hang_after = 1min) {
    const auto factory = [=] {
        KernelCache cache{cache_folder};
        const DeviceReport device{.limits = {"Mali-T760"}, .library = t760::path()};
        auto engine = make_gpu_engine(open_driver(device, &cache), job);
        self_test(*engine, {});
        return engine;
    };
    return make_failover_engine(
        factory, {.spot_checks = {0s, 15}, .hang_after = hang_after, .first_retry = 1h}, {});
}

void check_clean_end() {
    t760::inject("");
    while (DriverThread::count() > 0) std::this_thread::sleep_for(1ms);
    CHECK(t760::violations().empty());
    CHECK(t760::counters().live_objects == 0);
}

void check_size(std::uint32_t size, bool changes_frames = false) {
    Job job = seeded_job(size, size);
    job.with_offsets = job.with_shift = changes_frames;
    job.paced_rate_hz = 1e6;
    CAPTURE(describe(job));
    t760::reset();
    auto engine = start(job);
    const auto at_start = t760::counters();
    const auto fault = engine_fault(*engine, size > 100'000 ? 3 : 2 * job.slot_frames + 3, size);
    const auto reason = engine->status().fallback_reason.value_or("");
    CAPTURE(fault, reason);
    CHECK(fault.empty());
    CHECK(reason.empty());
    CHECK(t760::counters().dispatches > at_start.dispatches);
    CHECK(t760::counters().bytes_copied_to_device == at_start.bytes_copied_to_device);
    engine.reset();
    check_clean_end();
}

struct Outcome {
    bool started = false;
    std::uint64_t lost = 0;
    std::vector<EngineChange> changes;
};

/// A whole life, from the first query to the last release. `later` is injected in mid-run.
Outcome live(const std::filesystem::path& cache_folder, const std::string& later = {},
             std::chrono::milliseconds hang_after = 1min) {
    std::unique_ptr<Engine> engine;
    try {
        engine = start(small_job, cache_folder, hang_after);
    } catch (const std::runtime_error&) {
        return {};
    }
    Stream stream{*engine};
    for (int step = 0; step < 5; ++step) {
        if (step == 3 && !later.empty()) t760::inject(later);
        stream.step();
    }
    stream.finish();
    CHECK(stream.wrong + stream.not_finite == 0);
    CHECK(stream.is_accounted_for());
    CHECK(stream.changes.empty() == (stream.from_gpu == stream.submitted));
    return {true, stream.lost, stream.changes};
}

}  // namespace

TEST_CASE("offsets and shifts pass the self-test and the spot checks, and copy nothing") {
    check_size(256, true);
}

TEST_CASE("the strict T760 matches the oracle, with no violation and no copy") {
    check_size(GENERATE(16U, 1000U, 2048U, 16384U));
}

TEST_CASE("the strict T760 matches the oracle at every size", "[.full]") {
    check_size(GENERATE(32U, 64U, 128U, 256U, 512U, 1024U, 4096U, 8192U, 32768U, 65536U, 131072U,
                        262144U, 524288U, 1048576U, 17U, 1920U, 4099U, 220000U));
}

TEST_CASE("no failing call crashes, hangs, leaks or gives a wrong spectrum") {
    const std::string mode = GENERATE("once", "");
    const bool cached = GENERATE(false, true);
    const TemporaryFolder warm;
    t760::reset();
    REQUIRE(live(warm.path()).started);
    check_clean_end();
    std::size_t refusals = 0, hand_overs = 0;
    for (std::size_t call = 1;; ++call) {
        CAPTURE(mode, cached, call);
        const TemporaryFolder cold;
        t760::reset();
        t760::inject(fmt::format("fail at={} {}", call, mode));
        const auto outcome = live((cached ? warm : cold).path());
        refusals += !outcome.started;
        hand_overs += outcome.changes.size();
        check_clean_end();
        if (t760::counters().faults_injected == 0) break;
    }
    CHECK(refusals > 50);
    CHECK(hand_overs > 50);
}

TEST_CASE("nothing is lost if the device still gives the samples back") {
    const std::string fault =
        GENERATE("fail call=kernel", "fail call=clEnqueueNDRangeKernel", "fail call=clFlush once",
                 "fail call=clEnqueueMapBuffer", "fail call=map");
    CAPTURE(fault);
    t760::reset();
    const auto outcome = live({}, fault);
    CHECK(outcome.changes.at(0).cause == EngineChange::Cause::error);
    CHECK(outcome.lost == 0);
    check_clean_end();
}

TEST_CASE("a hang in any of a batch's calls hands over", "[.full]") {
    const std::string call =
        GENERATE("kernel", "map", "unmap", "clEnqueueUnmapMemObject", "clSetKernelArg",
                 "clEnqueueNDRangeKernel", "clEnqueueMapBuffer", "clFlush", "clWaitForEvents",
                 "clGetEventInfo", "clReleaseEvent");
    CAPTURE(call);
    t760::reset();
    CHECK(live({}, "hang call=" + call, 1200ms).changes.at(0).cause == EngineChange::Cause::hang);
    check_clean_end();
}

TEST_CASE("a GPU that is wrong from the start never serves") {
    t760::reset();
    t760::inject("wrong");
    CHECK_THROWS_WITH(start(small_job), contains_text("the self-test failed"));
    check_clean_end();
}

TEST_CASE("a cached program needs no code generation") {
    const TemporaryFolder folder;
    for (const bool first : {true, false}) {
        t760::reset();
        start(small_job, folder.path());
        CHECK((t760::counters().compilations > 0) == first);
        check_clean_end();
    }
}
