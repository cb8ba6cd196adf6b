#pragma once

#include "analysis/rig.h"
#include "engine/cpu/cpu_engine.h"

// A pipeline on one thread and a simulated clock, for tests that run far faster than real time.

namespace spectrad::test {

inline constexpr std::int64_t millisecond = 1'000'000, second = 1'000'000'000, hour = 3600 * second;

struct SimulatedClocks final : SystemClocks {
    std::int64_t steady_ns() const noexcept override { return now_ns; }
    std::optional<std::int64_t> utc_offset_ns() const noexcept override { return offset_ns; }

    std::int64_t now_ns = second, offset_ns = 1'700'000'000 * second;
};

/// The two halves of a pipeline, stepped in turn.
struct SteppedPipeline {
    SteppedPipeline(Source& source, const SystemClocks& clocks, Record& record,
                    const PipelineSettings& settings = {.fft = {.size = 16, .overlap = 0},
                                                        .spectrum = {.average = 8}})
        : reporter{"test", record.as_outputs(), source.pace() == Pace::live},
          plan{make_plan(settings, source.info(), source.pace())},
          engine{make_cpu_engine({.threads = 1}, plan.job)},
          ring{ring_memory(), [this] { compute.step(false); }},
          compute{plan, *engine, ring, reporter, progress},
          capture{source, reporter, clocks} {
        capture.attach(plan.capture_job(engine->job()), ring);
        if (plan.sweep) capture.sweep(plan);
        capture.source_opened();
    }

    void step() {
        // A stall is judged by the real clock, which on a slow machine would find one.
        reporter.counters().last_heard_ns = steady_now_ns();
        capture.step();
        while (compute.step(false)) continue;
    }

    void finish() {
        capture.detach();
        while (compute.step(false)) continue;
    }

    std::vector<std::span<std::byte>> ring_memory() {
        const auto job = plan.capture_job(engine->job());
        std::vector<std::span<std::byte>> memory;
        for (std::uint32_t index = 0; index < job.slot_count; ++index)
            memory.push_back(plan.sweep ? raw_slots.emplace_back(job.slot_bytes())
                                        : engine->slot(index));
        return memory;
    }

    Reporter reporter;
    Plan plan;
    std::unique_ptr<Engine> engine;
    std::vector<Bytes> raw_slots;
    SlotRing ring;
    RunProgress progress;
    ComputeStage compute;
    Capture capture;
};

}  // namespace spectrad::test
