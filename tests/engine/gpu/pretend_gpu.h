#pragma once

#include <atomic>
#include <thread>

#include "engine/cpu/cpu_engine.h"
#include "engine/gpu/driver_thread.h"

namespace spectrad::test {

/// What a pretend GPU does wrong, for as long as the flag is set.
struct Moods {
    std::atomic<bool> fails, fails_to_start, hangs, hangs_at_start, hangs_at_end, toils;
    std::atomic<bool> keeps_samples, gives_stale_samples;
    std::atomic<float> gain{1};
    std::atomic<std::uint32_t> bad_frame{UINT32_MAX};  ///< This frame of every batch is wrong.
    std::atomic<int> starts{0}, batch_ms{0};
};

/// The CPU engine under the name "opencl". It needs no driver, so it also runs under emulation,
/// and allocates nothing.
class PretendGpu final : public Engine, ResultSink {
public:
    PretendGpu(std::shared_ptr<Moods> moods, const Job& job)
        : moods_{std::move(moods)},
          job_{job},
          slots_(job.slot_count, std::vector<std::byte>(job.slot_bytes())),
          batches_(job.slot_count),
          power_(job.size) {
        ++moods_->starts;
        wait_while(moods_->hangs_at_start);
        if (moods_->fails_to_start) throw std::runtime_error{"it does not start"};
        cpu_ = make_cpu_engine({.threads = 1}, job);
    }
    ~PretendGpu() override { wait_while(moods_->hangs_at_end); }

    static gpu::EngineFactory factory(const std::shared_ptr<Moods>& moods, const Job& job) {
        return [=] { return std::make_unique<PretendGpu>(moods, job); };
    }

    const Job& job() const noexcept override { return job_; }
    EngineStatus status() const override { return {"opencl", "Pretend"}; }
    std::span<std::byte> slot(std::uint32_t index) noexcept override { return slots_[index]; }
    void submit(std::uint32_t index, const Batch& batch) override { batches_[index] = batch; }

    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        wait_while(moods_->hangs);
        std::this_thread::sleep_for(std::chrono::milliseconds{moods_->batch_ms});
        while (moods_->toils) continue;
        if (moods_->fails) throw std::runtime_error{"it broke"};
        sink_ = &sink;
        for_each_run(batches_[index], job_.average, [&](const Run& run) {
            const std::uint32_t end = run.first_frame + run.frames;
            const auto apart = batches_[index].frame_apart.value_or(end);
            const auto from = std::clamp(apart, run.first_frame, end);
            const auto to = std::clamp(apart + 1, run.first_frame, end);
            compute(index, run.first_frame, from - run.first_frame);
            compute(index, from, to - from);
            compute(index, to, end - to);
        });
        return BatchOutcome::done;
    }

    bool salvage(std::uint32_t index, std::span<std::byte> samples) override {
        if (moods_->gives_stale_samples) index = (index + 1) % job_.slot_count;
        std::copy_n(slots_[index].begin(), samples.size(), samples.begin());
        return moods_->keeps_samples;
    }

private:
    static void wait_while(const std::atomic<bool>& flag) {
        while (flag) std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }

    void compute(std::uint32_t index, std::size_t first, std::uint32_t frames) {
        if (frames == 0) return;
        const bool bad = moods_->bad_frame >= first && moods_->bad_frame < first + frames;
        gain_ = bad ? 2 : moods_->gain.load();
        const auto width = bytes_per_sample(job_.format);
        std::copy_n(&slots_[index][first * job_.hop * width], job_.samples_in(frames) * width,
                    cpu_->slot(0).begin());
        cpu_->submit(0, {frames, job_.average, true});
        if (cpu_->collect(0, *this) != BatchOutcome::done) throw std::logic_error{"a lost batch"};
    }

    void add(const Partial& partial) override {
        for (std::size_t k = 0; k < power_.size(); ++k) power_[k] = partial.sum[k] * gain_;
        sink_->add({partial.frames, power_, partial.max, partial.min, "opencl"});
    }

    std::shared_ptr<Moods> moods_;
    Job job_;
    std::vector<std::vector<std::byte>> slots_;
    std::vector<Batch> batches_;
    std::vector<float> power_;
    std::unique_ptr<Engine> cpu_;
    ResultSink* sink_ = nullptr;
    float gain_ = 1;
};

}  // namespace spectrad::test
