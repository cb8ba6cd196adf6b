#include "engine/opencl/opencl_engine.h"

#include <cstring>
#include <map>
#include <random>

#include "engine/opencl/devices.h"
#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::test;
using opencl::make_opencl_engine;

namespace {

/// Paced, so that the engine keeps the small slots and several batches are in flight.
Job paced(Job job) {
    job.paced_rate_hz = 1e6;
    return job;
}

/// Tests that are not about sizes share this job's program, because PoCL compiles slowly.
Job small_job() {
    Job job;
    job.format = SampleFormat::cf32;
    job.size = job.hop = 32;
    job.with_max = job.with_min = true;
    return paced(job);
}

void check_job(const opencl::Device& device, const Job& job, std::uint32_t frames) {
    INFO(describe(job) << (device.dedicated_local_memory ? " on desktop" : " on Mali"));
    CHECK(engine_fault(*make_opencl_engine(device, job, nullptr), frames, job.size).empty());
}

void check_size(const opencl::Device& device, std::uint32_t size) {
    const Job job = paced(seeded_job(size, size));
    const auto frames = std::clamp(400'000U / size, 3U, 90U);
    INFO(describe(job) << (device.dedicated_local_memory ? " on desktop" : " on Mali"));
    CHECK(engine_fault(*make_opencl_engine(device, job, nullptr), frames, size) == "");
}

}  // namespace

TEST_CASE("sizes") {
    const auto size = GENERATE(16, 2048, 1024, 1000, 1001, 17, 16384, 8580, 5003);
    check_size(as_mali(), size);
    check_size(as_desktop(), size);
    check_job(as_mali(), small_job(), 100);
}
