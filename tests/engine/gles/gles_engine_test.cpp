// The OpenGL ES engine on llvmpipe, or with SPECTRAD_TEST_GLES on a device whose name has that in
// it.

#include <cstdlib>
#include <cstring>
#include <random>

#include "engine/gles/driver.h"
#include "engine/gles/faulty_library.h"
#include "engine/gpu/failover.h"
#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/self_test.h"
#include "engine/gpu/stream.h"
#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::gpu;
using namespace spectrad::test;
using namespace std::chrono_literals;
using Cause = EngineChange::Cause;

namespace {

const Job small_job{
    .size = 16, .hop = 16, .average = 5, .slot_count = 3, .slot_frames = 5, .paced_rate_hz = 1e6};

const gles::Display& test_display() {
    static const gles::Display display = [] {
        const char* const chosen = std::getenv("SPECTRAD_TEST_GLES");
        const std::string wanted = chosen ? chosen : "llvmpipe";
        std::string met;
        for (const auto& it : gles::list_displays(gles::load_library("libEGL.so.1"))) {
            try {
                const auto name = gles::Context{it}.limits().name;
                if (name.find(wanted) != std::string::npos) return it;
                met += "; " + name;
            } catch (const std::runtime_error& error) {
                met += std::string{"; "} + error.what();
            }
        }
        throw std::runtime_error{"EGL does not offer " + wanted + met};
    }();
    return display;
}

std::unique_ptr<Engine> engine_for(const Job& job, const gles::Display& display = test_display()) {
    return make_gpu_engine(gles::make_driver(display), job);
}

void check_job(Job job) {
    job.paced_rate_hz = 1e6;
    INFO(describe(job));
    const auto fault =
        engine_fault(*engine_for(job), std::clamp(200'000 / job.size, 3U, 90U), job.size);
    INFO(fault);
    CHECK(fault.empty());
}

template <class Change>
gles::Display with_calls(Change change) {
    auto display = test_display();
    auto library = std::make_shared<gles::Library>(*display.library);
    change(*library);
    display.library = library;
    return display;
}

std::unique_ptr<Engine> start(const gles::Display& display,
                              std::chrono::milliseconds hang_after = 1min) {
    const auto factory = [=] {
        auto engine = engine_for(small_job, display);
        self_test(*engine, {});
        return engine;
    };
    return make_failover_engine(
        factory, {.spot_checks = {1h, 1}, .hang_after = hang_after, .first_retry = 1h}, {});
}

void finish_whole(Stream& stream) {
    stream.finish();
    CHECK(stream.wrong + stream.not_finite + stream.lost == 0);
    CHECK(stream.is_accounted_for());
}

void await_driver_threads() {
    while (DriverThread::count() > 0) std::this_thread::sleep_for(1ms);
}

}  // namespace

TEST_CASE("each kind of plan matches the oracle") {
    // Pairs alone, odd radices on pairs and on points, Bluestein, and more than local memory holds.
    const auto size = GENERATE(840U, 286U, 17U, 8192U);
    check_job(seeded_job(size, size));
}

TEST_CASE("each format matches the oracle, wherever its frames start") {
    Job job = seeded_job(2048, 1);
    std::tie(job.format, job.hop) =
        GENERATE(table<SampleFormat, std::uint32_t>({{SampleFormat::cu8, 1024},
                                                     {SampleFormat::cs8, 1023},
                                                     {SampleFormat::cs16, 1022},
                                                     {SampleFormat::cf32, 2047}}));
    check_job(job);
}

TEST_CASE("offsets and shifts match the oracle") {
    const auto size = GENERATE(256U, 286U, 17U);
    Job job = seeded_job(size, size);
    job.format = size == 256  ? SampleFormat::cu8
                 : size == 17 ? SampleFormat::cf32
                              : SampleFormat::cs16;
    job.with_offsets = job.with_shift = true;
    check_job(job);
}

TEST_CASE("a running engine allocates nothing of its own, and its slots never move") {
    const auto engine = engine_for(small_job, with_calls([](gles::Library& gl) {
                                       // llvmpipe's are not the engine's.
                                       gl.glDispatchCompute = [](GLuint, GLuint, GLuint) {};
                                   }));
    const auto* const memory = engine->slot(0).data();
    const auto before = allocations();
    engine->submit(0, {5, 5});
    const auto after = allocations();
    CHECK(after == before);
    CHECK(engine->slot(0).data() == memory);
}

TEST_CASE("no failing call crashes, hangs, loses a sample or gives a wrong spectrum") {
    auto& faults = gles_faults();
    const auto display = faulty(test_display());
    faults.from_then_on = GENERATE(false, true);
    faults.failed.clear();
    std::size_t refusals = 0, hand_overs = 0;
    for (std::uint64_t call = 1;; ++call) {
        CAPTURE(faults.from_then_on.load(), call);
        faults.calls = 0;
        faults.failing_call = call;
        std::unique_ptr<Engine> engine;
        try {
            engine = start(display);
        } catch (const std::runtime_error&) {
            ++refusals;
        }
        if (engine) {
            Stream stream{*engine};
            stream.step();
            finish_whole(stream);
            CHECK(stream.changes.empty() == (stream.from_gpu == stream.submitted));
            hand_overs += stream.changes.size();
        }
        engine.reset();
        await_driver_threads();
        if (faults.calls < call) break;
    }
    faults.failing_call = 0;
    CHECK(refusals > 50);
    CHECK(hand_overs > 50);
    // These two are called only when another has failed, or a shader has.
    faults.failed.insert({"eglGetError", "glGetProgramInfoLog"});
#define CHECK_FAILED(call, Type) CHECK(faults.failed.contains(#call));
    SPECTRAD_GLES_CALLS(CHECK_FAILED)
}

TEST_CASE("a fence that never signals hands over to the CPU, with every sample") {
    auto engine = start(faulty(test_display()), FailoverSettings{}.hang_after);
    Stream stream{*engine};
    gles_faults().fences_stall = true;
    for (int step = 0; step < 5; ++step) stream.step();
    finish_whole(stream);
    gles_faults().fences_stall = false;
    REQUIRE(stream.changes.size() == 1);
    CHECK(stream.changes[0].cause == Cause::hang);
    // The engine's own count of its wait does not depend on the machine's load.
    CHECK_THAT(*stream.changes[0].status.fallback_reason, contains_text("no answer in 1.2 s"));
    engine.reset();
    await_driver_threads();
}

TEST_CASE("a dispatch that silently ends early spoils its batch, whichever stage it is") {
    static unsigned until_cut;
    const auto display = with_calls([](gles::Library& gl) {
        gl.glDispatchCompute = [](GLuint groups, GLuint, GLuint) {
            test_display().library->glDispatchCompute(groups - (--until_cut == 0 ? 1 : 0), 1, 1);
        };
    });
    Job job = seeded_job(8192, 8192);
    job.paced_rate_hz = 1e6;
    const auto engine = engine_for(job, display);
    const auto run = [&] {
        SpectraCollector collector{job};
        std::memset(engine->slot(0).data(), 0, engine->slot(0).size());
        engine->submit(0, {1, job.average, true});
        return engine->collect(0, collector);
    };
    // A whole batch first, whose results would otherwise pass for the next one's.
    until_cut = 4;
    REQUIRE(run() == BatchOutcome::done);
    REQUIRE(until_cut == 1);
    until_cut = GENERATE(1U, 2U, 3U);
    CHECK_THROWS_WITH(run(), contains_text("unfinished"));
}

TEST_CASE("a device that lacks what the kernels need is refused by name") {
    const auto display = with_calls([](gles::Library& gl) {
        gl.glGetString = [](GLenum) {
            return reinterpret_cast<const GLubyte*>("GL_EXT_buffer_storage_2");
        };
    });
    CHECK_THROWS_WITH(engine_for(small_job, display), contains_text("lacks GL_EXT_buffer_storage"));
    CHECK_THROWS_WITH(gles::load_library("libm.so.6"),
                      contains_text("lacks eglGetPlatformDisplayEXT"));
}

TEST_CASE("a shader that does not compile gives the compiler's words") {
    CHECK_THROWS_WITH(
        gles::make_driver(test_display())->build(0, "#version 310 es\n#error no good\n"),
        contains_text("no good"));
}

TEST_CASE("sizes from the least to the greatest match the oracle", "[.full]") {
    const auto size = GENERATE(16U, 64U, 143U, 512U, 1000U, 1024U, 2400U, 4096U, 4099U, 30'030U,
                               65'536U, 220'000U, 1'048'576U);
    check_job(seeded_job(size, size));
}

TEST_CASE("a wide sweep, for a real GPU", "[.sweep]") {
    std::mt19937 random{1};
    for (std::uint32_t size = smallest_fft_size; size <= largest_fft_size; size *= 2) {
        check_job(seeded_job(size, size));
        check_job(seeded_job(
            std::max<std::uint32_t>(smallest_fft_size, size - random() % (size / 2)), size));
    }
}
