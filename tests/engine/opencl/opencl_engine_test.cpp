#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/transform.h"
#include "engine/opencl/device.h"
#include "engine/opencl/devices.h"
#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::test;
using opencl::Device;

namespace {

std::unique_ptr<Engine> make_opencl_engine(const Device& device, const Job& job,
                                           gpu::ProgramCache* cache) {
    return gpu::make_gpu_engine(opencl::make_driver(device, cache), job);
}

/// Paced, so that the engine keeps the small slots and several batches are in flight.
Job paced(Job job) {
    job.paced_rate_hz = 1e6;
    return job;
}

/// The tests that are not about sizes share this job's programs, because PoCL compiles slowly.
Job small_job() {
    Job job;
    job.format = SampleFormat::cf32;
    job.size = job.hop = 32;
    job.with_max = job.with_min = true;
    job.average = 10;
    return paced(job);
}

void check_job(const Device& device, const Job& job, std::uint32_t frames) {
    INFO(describe(job) << (device.dedicated_local_memory ? " on a desktop" : " on a Mali"));
    const auto fault = engine_fault(*make_opencl_engine(device, job, nullptr), frames, job.size);
    INFO(fault);
    CHECK(fault.empty());
}

void check_size(const Device& device, std::uint32_t size, std::uint32_t samples = 400'000) {
    check_job(device, paced(seeded_job(size, size)), std::clamp(samples / size, 3U, 90U));
}

struct Recorder final : ResultSink {
    void add(const Partial& partial) override {
        frames.push_back(partial.frames);
        sums.emplace_back(partial.sum.begin(), partial.sum.end());
    }
    std::vector<std::uint32_t> frames;
    std::vector<std::vector<float>> sums;
};

Recorder run_batch(const Device& device, const Job& job, const Signal& signal, const Batch& batch) {
    const auto engine = make_opencl_engine(device, job, nullptr);
    const auto bytes = encode(signal, job.format);
    std::memcpy(engine->slot(0).data(), bytes.data(), bytes.size());
    engine->submit(0, batch);
    Recorder recorder;
    REQUIRE(engine->collect(0, recorder) == BatchOutcome::done);
    return recorder;
}

/// The strongest bin but the tone's own, in dB below it.
double worst_spur_dbc(const Device& device, std::uint32_t size) {
    Job job = small_job();
    job.size = job.hop = size;
    job.slot_frames = 1;
    job.window.kind = WindowKind::rectangular;
    const std::uint32_t bin = size / 3 + 1;
    auto power = run_batch(device, job, tone(size, 1.0 * bin / size, 1), {1, 1}).sums.at(0);
    CHECK(std::exchange(power[bin], 0.0F) == Approx(1).epsilon(1e-5));
    return 10 * std::log10(*std::max_element(power.begin(), power.end()));
}

/// A device whose library has some of its calls replaced.
template <class Change>
Device with_calls(Device device, Change change) {
    auto library = std::make_shared<opencl::Library>(*device.library);
    change(*library);
    device.library = library;
    return device;
}

struct MemoryCache final : gpu::ProgramCache {
    std::optional<std::vector<unsigned char>> load(std::string_view key) override {
        const auto found = binaries.find(std::string{key});
        if (found == binaries.end()) return std::nullopt;
        return found->second;
    }
    void store(std::string_view key, std::span<const unsigned char> binary) override {
        binaries[std::string{key}].assign(binary.begin(), binary.end());
        ++stores;
    }
    std::map<std::string, std::vector<unsigned char>> binaries;
    int stores = 0;
};

template <std::size_t limit>
cl_int report_group_limit(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query,
                          std::size_t room, void* answer, std::size_t* size) {
    if (query != CL_KERNEL_WORK_GROUP_SIZE)
        return test_device().library->clGetKernelWorkGroupInfo(kernel, device, query, room, answer,
                                                               size);
    *static_cast<std::size_t*>(answer) = limit;
    return CL_SUCCESS;
}

template <std::size_t limit>
cl_int launch_within(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const std::size_t* offset, const std::size_t* items, const std::size_t* group,
                     cl_uint waits, const cl_event* wait_list, cl_event* event) {
    if (*group > limit) return CL_OUT_OF_RESOURCES;
    return test_device().library->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items,
                                                         group, waits, wait_list, event);
}

}  // namespace

TEST_CASE("each kind of plan matches the oracle") {
    // A power of two, odd radices on pairs, every odd radix on points, Bluestein, and more than
    // local memory holds.
    const auto size = GENERATE(2048U, 840U, 15'015U, 17U);
    check_size(as_mali(), size, 60'000);
    check_size(as_desktop(), size, 60'000);
}

TEST_CASE("a batch that exceeds the scratch memory goes through it in rounds", "[armv7]") {
    Job job = paced(seeded_job(15'015, 15'015));
    job.slot_frames = 11;
    job.average = 7;
    Device device = as_desktop();
    device.global_bytes = std::uint64_t{32} * 3 * 8 * job.size;
    check_job(device, job, 30);
}

TEST_CASE("any hop, average and slot size matches the oracle", "[armv7]") {
    const auto device = GENERATE(as_mali(), as_desktop());
    Job job = small_job();
    job.average = GENERATE(1ULL, 3ULL, 64ULL, 4097ULL, 5'000'000'000ULL);
    job.hop = GENERATE(2U, 32U);
    job.slot_frames = job.average > 64 ? 9000 : 70;
    check_job(device, job, 2 * job.slot_frames + 5);
}

TEST_CASE("only the slots of an unpaced job grow") {
    Job job = small_job();
    CHECK(make_opencl_engine(as_mali(), job, nullptr)->job().slot_frames == job.slot_frames);
    job.paced_rate_hz = 0;
    const auto engine = make_opencl_engine(as_mali(), job, nullptr);
    CHECK(engine->job().slot_frames > job.slot_frames);
    CHECK(engine->slot(0).size() == engine->job().slot_bytes());
    CHECK(engine_fault(*engine, 40'000, 1).empty());
}

TEST_CASE("a frame comes apart when asked") {
    const auto device = GENERATE(as_mali(), as_desktop());
    const Job job = small_job();
    auto signal = tone(job.samples_in(20), 0.25, 0.5);
    for (std::uint32_t n = 0; n < job.size; ++n) signal[n] *= 2;
    const auto got = run_batch(device, job, signal, {20, 4, false, 0U});
    REQUIRE(got.frames == std::vector<std::uint32_t>{1, 3, 10, 6});
    CHECK(got.sums[0][8] == Approx(1));
    CHECK(got.sums[1][8] == Approx(0.75));
}

TEST_CASE("any frame of a batch can come apart") {
    const auto device = GENERATE(as_mali(), as_desktop());
    const Job job = small_job();
    auto signal = tone(job.samples_in(20), 0.25, 0.5);
    for (std::uint32_t n = 0; n < job.size; ++n) signal[6 * job.hop + n] *= 2;
    const auto got = run_batch(device, job, signal, {20, 4, false, 6U});
    REQUIRE(got.frames == std::vector<std::uint32_t>{4, 2, 1, 7, 6});
    CHECK(got.sums[1][8] == Approx(0.5));
    CHECK(got.sums[2][8] == Approx(1));
    CHECK(got.sums[3][8] == Approx(1.75));
    CHECK(run_batch(device, job, signal, {20, 4, false, 19U}).frames ==
          std::vector<std::uint32_t>{4, 10, 5, 1});
}

TEST_CASE("a sample that is not finite spoils only its own spectrum") {
    const auto device = GENERATE(as_mali(), as_desktop());
    const Job job = small_job();
    auto signal = seeded_signal(job.samples_in(30), 1);
    signal[job.samples_in(14)] = GENERATE(as<double>{}, NAN, INFINITY);
    const auto got = run_batch(device, job, signal, {30, job.average});
    std::vector<long> finite_bins;
    for (const auto& sum : got.sums)
        finite_bins.push_back(
            std::count_if(sum.begin(), sum.end(), [](float x) { return std::isfinite(x); }));
    CHECK(finite_bins == std::vector<long>{32, 0, 32});
}

TEST_CASE("rounding spurs stay below -120 dBc") {
    CHECK(worst_spur_dbc(as_mali(), 2048) < -120);
    CHECK(worst_spur_dbc(as_desktop(), 32) < -120);
}

TEST_CASE("a running engine allocates nothing") {
    struct Counter final : ResultSink {
        void add(const Partial& partial) override { frames += partial.frames; }
        std::uint32_t frames = 0;
    } counter;
    const auto engine = make_opencl_engine(GENERATE(as_mali(), as_desktop()), small_job(), nullptr);
    const auto run = [&](std::uint32_t index, std::uint32_t frames) {
        std::memset(engine->slot(index).data(), 0, engine->slot(index).size());
        engine->submit(index, {frames, 1, false, true});
        return engine->collect(index, counter) == BatchOutcome::done;
    };
    // PoCL generates code at the first launch.
    bool done = run(0, 1);
    const auto before = allocations();
    for (std::uint32_t frames = 0; frames <= 64; ++frames) done &= run(frames % 3, frames);
    const auto after = allocations();
    CHECK(after == before);
    CHECK(done);
    CHECK(counter.frames == 1 + 64 * 65 / 2);
}

TEST_CASE("the group shrinks to what the built kernel allows") {
    const auto device = with_calls(GENERATE(as_mali(), as_desktop()), [](opencl::Library& cl) {
        cl.clGetKernelWorkGroupInfo = report_group_limit<24>;
        cl.clEnqueueNDRangeKernel = launch_within<24>;
    });
    check_job(device, small_job(), 100);
}

TEST_CASE("the tile shrinks when the built kernel needs more local memory than was planned") {
    const auto device = with_calls(as_mali(), [](opencl::Library& cl) {
        cl.clGetKernelWorkGroupInfo = [](cl_kernel kernel, cl_device_id id,
                                         cl_kernel_work_group_info query, std::size_t room,
                                         void* answer, std::size_t* size) {
            const cl_int status = test_device().library->clGetKernelWorkGroupInfo(
                kernel, id, query, room, answer, size);
            if (query == CL_KERNEL_LOCAL_MEM_SIZE) *static_cast<cl_ulong*>(answer) += 64;
            return status;
        };
    });
    Job job = small_job();
    job.size = job.hop = 4096;
    CHECK(gpu::Transform{device, job, *opencl::make_driver(device, nullptr)}
              .plan()
              .stages.back()
              .tile() == 2048);
}

TEST_CASE("a job that the device cannot hold is refused with the cause") {
    Device device = as_mali();
    Job job = small_job();
    SECTION("global memory") {
        device.largest_allocation = 1 << 20;
        job.slot_frames = 10'000;
        CHECK_THROWS_WITH(make_opencl_engine(device, job, nullptr),
                          contains_text("3 MiB is needed"));
    }
    SECTION("local memory") {
        device.local_bytes = 1024;
        CHECK_THROWS_WITH(make_opencl_engine(device, job, nullptr),
                          contains_text("1024 bytes of local"));
    }
    SECTION("work-items") {
        device = with_calls(device, [](opencl::Library& cl) {
            cl.clGetKernelWorkGroupInfo = report_group_limit<0>;
        });
        CHECK_THROWS_WITH(make_opencl_engine(device, job, nullptr), contains_text("no kernel"));
    }
}

TEST_CASE("programs come from the cache while it fits the driver") {
    MemoryCache cache;
    Device device = as_mali();
    make_opencl_engine(device, small_job(), &cache);
    REQUIRE(cache.stores == 2);
    const std::string change = GENERATE("none", "another version", "a refused binary");
    CAPTURE(change);
    if (change == "another version") device.version += " and a patch";
    if (change == "a refused binary") {
        device = with_calls(device, [](opencl::Library& cl) {
            cl.clCreateProgramWithBinary = [](cl_context, cl_uint, const cl_device_id*,
                                              const std::size_t*, const unsigned char**, cl_int*,
                                              cl_int* status) -> cl_program {
                *status = CL_INVALID_BINARY;
                return nullptr;
            };
        });
    }
    CHECK(engine_fault(*make_opencl_engine(device, small_job(), &cache), 50, 1).empty());
    CHECK(cache.stores == (change == "none" ? 2 : 4));
}

TEST_CASE("a library that is missing or is not OpenCL is named") {
    CHECK_THROWS_WITH(opencl::load_library("libabsent.so"), contains_text("libabsent.so"));
    CHECK_THROWS_WITH(opencl::load_library("libm.so.6"), contains_text("lacks clGetPlatformIDs"));
}

// The Mali's kernels meet many more sizes on the strict stand-in for its driver.
TEST_CASE("desktop kernels match the oracle from the least size to the greatest", "[.full]") {
    check_size(as_desktop(),
               GENERATE(16U, 64U, 512U, 1000U, 1024U, 4096U, 4099U, 65'536U, 220'000U, 1'048'576U));
}

TEST_CASE("little local memory only adds stages", "[.full]") {
    Device device = GENERATE(as_mali(), as_desktop());
    device.local_bytes = 5000;
    check_size(device, 81'920);
}

TEST_CASE("spurs stay below -120 dBc in long and in padded transforms", "[.full]") {
    const auto size = GENERATE(1009U, 1'048'576U);
    CAPTURE(size);
    CHECK(worst_spur_dbc(GENERATE(as_mali(), as_desktop()), size) < -120);
}

TEST_CASE("small jobs of every kind, for a simulator to watch", "[.simulator]") {
    Device device = GENERATE(as_mali(), as_desktop());
    device.local_bytes = 9000;
    check_size(device, GENERATE(16U, 34U, 143U, 420U, 512U, 1024U, 1155U, 8192U), 2000);
}

TEST_CASE("a wide sweep, for a real GPU", "[.sweep]") {
    const auto device = GENERATE(as_mali(), as_desktop());
    std::mt19937 random{1};
    for (std::uint32_t size = smallest_fft_size; size <= largest_fft_size; size *= 2) {
        check_size(device, size);
        check_size(device,
                   std::max<std::uint32_t>(smallest_fft_size, size - random() % (size / 2)));
    }
    for (const auto size : {1000U, 1920U, 2197U, 2400U, 220'000U, 371'293U, 823'543U, 1'048'573U}) {
        check_size(device, size);
        CHECK(worst_spur_dbc(device, size) < -120);
    }
}
