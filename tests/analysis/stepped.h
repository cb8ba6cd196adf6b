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

/// Lets a test keep the source that it gives to a receiver.
struct LentSource final : Source {
    explicit LentSource(Source& lent) : inner{lent} {}
    Pace pace() const noexcept override { return inner.pace(); }
    std::string name() const override { return inner.name(); }
    const StreamInfo& info() const noexcept override { return inner.info(); }
    bool tunable() const noexcept override { return inner.tunable(); }
    Tuned retune(const Retune& change) override { return inner.retune(change); }
    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        return inner.read(into, timeout);
    }

    Source& inner;
};

/// The two halves of a pipeline, stepped in turn.
struct SteppedPipeline final : SourceListener {
    SteppedPipeline(Source& source, const SystemClocks& clocks, Record& record,
                    const PipelineSettings& settings = {.fft = {.size = 16, .overlap = 0},
                                                        .spectrum = {.average = 8}})
        : receiver{{"test"}, std::make_unique<LentSource>(source), clocks},
          reporter{settings, record.as_sinks(), receiver},
          plan{make_plan(settings, source.info(), source.pace())},
          engine{make_cpu_engine({.threads = 1}, plan.job)},
          ring{engine->slots(), [this] { compute.step(false); }},
          compute{plan, *engine, ring, reporter, progress},
          intake{"test", receiver, receiver, reporter.counters()} {
        intake.attach(plan, engine->job(), ring);
        receiver.monitor().add(*this);
        intake.step();  // Opens the source.
    }

    void source_changed() override {}
    void clock_stepped(const ClockStep& step) override { reporter.clock_stepped(step); }
    void vet(const Retune&, const StreamInfo&) const override {}
    void retuned(const Tuned&) override {}

    void step() {
        // A stall is judged by the real clock, which on a slow machine would find one.
        receiver.monitor().counters().last_heard_ns = steady_now_ns();
        intake.step();
        while (compute.step(false)) continue;
    }

    void finish() {
        intake.detach();
        while (compute.step(false)) continue;
    }

    Receiver receiver;
    Reporter reporter;
    Plan plan;
    std::unique_ptr<Engine> engine;
    SlotRing ring;
    RunProgress progress;
    ComputeStage compute;
    Intake intake;
};

}  // namespace spectrad::test
