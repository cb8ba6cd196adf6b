#include "engine/gpu/transform.h"

#include <random>
#include <regex>

#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/kernel_source.h"
#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::gpu;

namespace {

const Limits mali{
    .name = "Mali-T760", .compute_units = 4, .largest_group = 128, .local_bytes = 32'768};

struct NoCompiler final : Compiler {
    KernelFit build(std::uint32_t, const std::string&) override { return {64, 0}; }
    void set_tables(std::uint32_t, std::span<const std::uint32_t>) override {}
};

/// The bytes of the header that the batch's kernels reach.
std::size_t header_used(const Work& work) {
    constexpr std::size_t stamps_end = 5;
    return sizeof(std::uint32_t) * work.dispatches.back().arguments[stamps_end];
}

}  // namespace

TEST_CASE("any batch fits the room that was made for it") {
    std::mt19937 random{1};
    NoCompiler compiler;
    for (const std::uint32_t size : {16U, 17U, 143U, 1000U, 2048U, 4099U, 15'015U, 65'536U}) {
        for (int trial = 0; trial < 8; ++trial) {
            Job job = test::seeded_job(size, random());
            if (trial % 2 == 0) job = job_on(mali, job);
            CAPTURE(test::describe(job));
            const Transform transform{mali, job, compiler};
            Schedule schedule = transform.make_schedule();
            schedule.cut(
                {job.slot_frames, 1 + random() % job.average, false, random() % job.slot_frames});
            Work work;
            transform.lay_out(schedule, work);
            CHECK(work.dispatches.size() <= transform.most_dispatches());
            CHECK(header_used(work) <= transform.header_bytes());
            CHECK(work.sample_bytes <= transform.sizes().samples);
            CHECK(work.result_bytes <= transform.sizes().results);
            CHECK(schedule.longest_piece() <= schedule.most_frames_in_piece());
        }
    }
}

TEST_CASE("an ordinary batch is two dispatches, and a dear one is cut into more") {
    NoCompiler compiler;
    const auto dispatches = [&](std::uint32_t size) {
        const Job job =
            job_on(mali, {.size = size, .hop = size / 2, .average = 234, .slot_frames = 2});
        const Transform transform{mali, job, compiler};
        Schedule schedule = transform.make_schedule();
        schedule.cut({job.slot_frames, 100});
        Work work;
        transform.lay_out(schedule, work);
        return work.dispatches.size() - transform.plan().stages.size();
    };
    CHECK(dispatches(2048) == 1);
    CHECK(dispatches(1'048'576) > 3);
}

TEST_CASE("under Panfrost the largest batches wait now and then, and an ordinary one never") {
    NoCompiler compiler;
    Limits panfrost = mali;
    panfrost.name += " (Panfrost)";
    const std::uint32_t size = GENERATE(2048U, 1'000'003U);
    const Job job = job_on(panfrost, {.size = size, .hop = size, .slot_frames = 2});
    const Transform transform{panfrost, job, compiler};
    Schedule schedule = transform.make_schedule();
    schedule.cut({job.slot_frames});
    Work work;
    transform.lay_out(schedule, work);
    // Each group of a stage costs 128 KiB: 32 of local memory on each of four cores.
    std::uint32_t groups = 0, most_groups = 0;
    for (const auto& dispatch : work.dispatches)
        if (dispatch.output != Place::results)
            most_groups =
                std::max(most_groups, groups = (dispatch.waits ? 0 : groups) + dispatch.groups);
    CHECK(most_groups * 128 <= 32 << 10);
    CHECK(std::ranges::any_of(work.dispatches, &Dispatch::waits) == (size != 2048));
}

TEST_CASE("a paced job's slots grow to hold a whole spectrum only where reading back is dear") {
    Limits panfrost = mali;
    panfrost.path = Path::persistent;
    const auto frames = [](const Limits& device, std::uint64_t average) {
        return job_on(device,
                      {.hop = 1024, .average = average, .slot_frames = 118, .paced_rate_hz = 2.4e6})
            .slot_frames;
    };
    CHECK(frames(mali, 234) == 118);
    CHECK(frames(panfrost, 234) == 234);
    CHECK(frames(panfrost, 64) == 128);
    CHECK(frames(panfrost, UINT64_MAX) == 236);
}

TEST_CASE("no 8-bit type reaches the compiler") {
    const Job job{.format = GENERATE(SampleFormat::cu8, SampleFormat::cs8)};
    const Plan plan = make_plan(job.size, {});
    const std::regex eight_bits{R"(\bu?char\d*\b)"};
    REQUIRE(std::regex_search("(uchar4)", eight_bits));
    CHECK_FALSE(
        std::regex_search(stage_source(Api::opencl, job, plan, plan.stages[0]), eight_bits));
}
