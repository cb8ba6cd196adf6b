#include "engine/gpu/failover.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "engine/cpu/cpu_engine.h"
#include "engine/gpu/plan.h"
#include "engine/gpu/self_test.h"

namespace spectrad::gpu {
namespace {

using Cause = EngineChange::Cause;

constexpr std::size_t fingerprint_words = 32;

/// From a few bytes all over the samples: enough to tell them from stale or missing ones.
std::uint64_t fingerprint_of(std::span<const std::byte> samples) {
    std::uint64_t print = 0, word = 0;
    for (std::uint64_t k = 0; k < fingerprint_words && samples.size() >= sizeof word; ++k) {
        std::memcpy(&word, &samples[(samples.size() - sizeof word) * k / (fingerprint_words - 1)],
                    sizeof word);
        print = std::rotl(print, 13) * 0x100000001b3 + word;
    }
    return print;
}

class FailoverEngine final : public Engine {
public:
    /// Starts on the GPU.
    FailoverEngine(EngineFactory factory, std::unique_ptr<DriverThread> driver,
                   const FailoverSettings& settings, std::stop_token stop)
        : FailoverEngine{driver->job(), settings, std::move(stop)} {
        factory_ = std::move(factory);
        driver_ = std::move(driver);
        use_gpu();
        for (std::uint32_t index = 0; index < job_.slot_count; ++index) renew(index);
    }

    /// Starts on the CPU.
    FailoverEngine(const Job& job, const std::string& reason, SteadyClock::duration wait,
                   const FailoverSettings& settings, std::stop_token stop)
        : FailoverEngine{job, settings, std::move(stop)} {
        cpu_ = make_cpu_engine(settings_.cpu, job_);
        status_ = cpu_->status();
        status_.fallback_reason = reason;
        retry_at_ = SteadyClock::now() + wait;
        for (std::uint32_t index = 0; index < job_.slot_count; ++index) renew(index);
    }
    ~FailoverEngine() override { end_of_retries_.request_stop(); }

    const Job& job() const noexcept override { return job_; }
    EngineStatus status() const override { return status_; }
    std::span<std::byte> slot(std::uint32_t index) noexcept override {
        return slots_[index].memory;
    }

    void submit(std::uint32_t index, const Batch& batch) override {
        Slot& slot = slots_[index];
        slot.batch = batch;
        if (!slot.in_gpu_memory || !gpu_serves_ || outrun_) return;
        const auto samples = slot.memory.first(bytes_in(batch));
        if (!driver_->keeps_slots()) slot.fingerprint = fingerprint_of(samples);
        Batch for_gpu = batch;
        for_gpu.frame_apart = spot_check_.picks(index, batch, samples);
        driver_->submit(index, for_gpu);
        slot.is_with_gpu = true;
    }

    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        if (!gpu_serves_) tend_retry(sink);
        // A slow GPU has finished what it was given, so nothing is lost.
        if (gpu_serves_ && outrun_ && !slots_[index].is_with_gpu)
            hand_over({Cause::too_slow,
                       fmt::format("too slow: it computes only {:.0f}% of the samples that arrive",
                                   100 * *outrun_)},
                      sink);
        const bool done = slots_[index].is_with_gpu && gpu_serves_ && collect_gpu(index, sink);
        const auto outcome = done ? BatchOutcome::done : compute_on_cpu(index, sink);
        spot_check_.release(index);
        renew(index);
        return outcome;
    }

    void check_soon() override { spot_check_.make_due(); }

    void check_at_end(ResultSink& sink) override {
        const auto slot = std::ranges::find_if(slots_, &Slot::in_gpu_memory);
        if (!gpu_serves_ || slot == slots_.end()) return;
        const auto index = static_cast<std::uint32_t>(slot - slots_.begin());
        const Batch batch{.frames = 1, .closes = true};
        write_known_signal(slot->memory.first(bytes_in(batch)), job_.format, 1);
        outrun_.reset();
        spot_check_.make_due();
        submit(index, batch);
        await_gpu(index, sink);
        spot_check_.release(index);
    }

private:
    /// A slot changes its memory only when it is collected: until then it may be being filled.
    struct Slot {
        std::span<std::byte> memory;
        bool in_gpu_memory = false;
        bool is_with_gpu = false;  ///< It has been submitted to the driver.
        Batch batch;
        std::optional<std::uint64_t> fingerprint;  ///< If its memory is given up meanwhile.
    };

    FailoverEngine(const Job& job, const FailoverSettings& settings, std::stop_token stop)
        : settings_{settings},
          stop_{std::move(stop)},
          job_{job},
          spot_check_{settings.cpu, job_, settings.spot_checks},
          slots_(job_.slot_count),
          retry_wait_{settings.first_retry} {}

    void use_gpu() {
        gpu_serves_ = true;
        serving_since_ = SteadyClock::now();
        status_ = driver_->status();
        pace_.restart();
    }

    /// The engine that serves has been waited for since `start`.
    void watch_pace(const Batch& batch, SteadyClock::time_point start) {
        if (!settings_.leaves_slow_gpu || (!gpu_serves_ && !outrun_)) return;
        const bool behind = batch.behind_rate_hz > 0;
        const double signal_s = behind ? 1.0 * batch.frames * job_.hop / batch.behind_rate_hz : 0;
        const auto speed = pace_.note(behind, signal_s, start, SteadyClock::now());
        if (!speed) return;
        if (gpu_serves_) {
            outrun_ = speed;
        } else if (*speed < *outrun_) {
            // Neither keeps up, and the GPU loses less.
            outrun_.reset();
            settings_.leaves_slow_gpu = false;
        }
    }

    std::size_t bytes_in(const Batch& batch) const {
        return job_.samples_in(batch.frames) * bytes_per_sample(job_.format);
    }

    void renew(std::uint32_t index) {
        const auto memory = gpu_serves_ ? driver_->slot(index) : cpu_->slot(index);
        slots_[index] = {memory.first(job_.slot_bytes()), gpu_serves_};
    }

    bool any_in_gpu_memory() const { return std::ranges::any_of(slots_, &Slot::in_gpu_memory); }

    /// False if the GPU failed, and has been given up.
    bool await_gpu(std::uint32_t index, ResultSink& sink) {
        const auto patience = patience_for(settings_, work_in_frame_ * slots_[index].batch.frames,
                                           DriverThread::count_serving());
        const auto start = SteadyClock::now();
        auto failure = driver_->collect(index, patience, stop_);
        if (!failure) {
            watch_pace(slots_[index].batch, start);
            // The slot has been mapped anew, whatever the verdict.
            slots_[index].memory = driver_->slot(index);
            failure = verify(index, sink);
        }
        if (failure) hand_over(*failure, sink);
        return !failure;
    }

    bool collect_gpu(std::uint32_t index, ResultSink& sink) {
        if (!await_gpu(index, sink)) return false;
        const auto& partials = driver_->partials();
        sink.read_from_gpu(
            partials.bytes_read() +
            (slots_[index].fingerprint ? fingerprint_words * sizeof(std::uint64_t) : 0) +
            (spot_check_.holds(index) ? spot_check_.frame_bytes() : 0));
        for (std::size_t k = 0; k < partials.size(); ++k) sink.add(partials[k]);
        return true;
    }

    std::optional<Failure> verify(std::uint32_t index, ResultSink& sink) {
        const auto& partials = driver_->partials();
        for (std::size_t k = 0; job_.format != SampleFormat::cf32 && k < partials.size(); ++k)
            if (!std::isfinite(partials[k].sum[0]))
                return Failure{Cause::wrong_result, "a wrong result: NaN from integer samples"};
        if (!spot_check_.holds(index)) return std::nullopt;
        const auto verdict = spot_check_.judge(partials);
        if (verdict.kind == Verdict::Kind::wrong)
            return Failure{Cause::wrong_result, "a wrong result: " + verdict.difference};
        if (verdict.kind == Verdict::Kind::right) sink.spot_check_passed();
        return std::nullopt;
    }

    void hand_over(const Failure& failure, ResultSink& sink) {
        driver_->give_up(failure);
        gpu_serves_ = false;
        pace_.restart();
        if (failure.cause != Cause::too_slow) outrun_.reset();
        trusted_ = failure.cause != Cause::wrong_result;
        if (SteadyClock::now() - serving_since_ > settings_.longest_retry)
            retry_wait_ = settings_.first_retry;
        put_off_retry();
        if (!cpu_) cpu_ = make_cpu_engine(settings_.cpu, job_);
        if (failure.is_stop) return;
        status_ = cpu_->status();
        status_.fallback_reason = fmt::format("{}: {}", driver_->status().device, failure.reason);
        sink.engine_changed({failure.cause, status_});
    }

    /// Empty if they went with the driver.
    std::span<const std::byte> surviving_samples(std::uint32_t index) {
        const Slot& slot = slots_[index];
        const auto bytes = bytes_in(slot.batch);
        const auto samples =
            driver_->took(index) ? driver_->salvage(index, bytes) : slot.memory.first(bytes);
        return !slot.fingerprint || fingerprint_of(samples) == slot.fingerprint ? samples
                                                                                : samples.first(0);
    }

    BatchOutcome compute_on_cpu(std::uint32_t index, ResultSink& sink) {
        Batch batch = slots_[index].batch;
        if (slots_[index].in_gpu_memory && batch.frames > 0) {
            const auto samples = surviving_samples(index);
            if (samples.empty()) return BatchOutcome::lost;
            std::memcpy(cpu_->slot(index).data(), samples.data(), samples.size());
        }
        // The next batch may be the GPU's, or lost, so the CPU engine must hold no frames back.
        batch.closes = batch.closes || gpu_serves_ || any_in_gpu_memory();
        const auto start = SteadyClock::now();
        cpu_->submit(index, batch);
        const auto outcome = cpu_->collect(index, sink);
        if (!gpu_serves_) watch_pace(batch, start);
        return outcome;
    }

    void put_off_retry() {
        retry_at_ = SteadyClock::now() + retry_wait_;
        retry_wait_ = std::min(2 * retry_wait_, settings_.longest_retry);
    }

    /// Takes the next step towards a new GPU engine, without waiting for anything.
    void tend_retry(ResultSink& sink) {
        if (any_in_gpu_memory()) return;
        switch (driver_ ? driver_->phase() : DriverThread::Phase::ended) {
            case DriverThread::Phase::starting: return;
            case DriverThread::Phase::failed: return driver_->retire();
            case DriverThread::Phase::ended: return start_retry_if_due();
            case DriverThread::Phase::serving: break;
        }
        if (driver_->job().slot_frames < job_.slot_frames)
            return driver_->give_up({Cause::error, "its slots are too small"});
        use_gpu();
        sink.engine_changed({Cause::recovered, status_});
    }

    void start_retry_if_due() {
        if (!trusted_ || outrun_ || stop_.stop_requested()) return;
        if (SteadyClock::now() < retry_at_ || DriverThread::any_is_stuck()) return;
        put_off_retry();
        try {
            driver_ = std::make_unique<DriverThread>(
                [factory = factory_, probe = settings_.probe, stop = end_of_retries_.get_token()] {
                    return probe ? probe(stop)() : factory();
                });
        } catch (const std::system_error&) {
            // No thread to be had now. The CPU carries on until the next retry.
        }
    }

    EngineFactory factory_;
    FailoverSettings settings_;
    std::stop_token stop_;
    std::stop_source end_of_retries_;
    /// Replaced only once its thread has ended. May be null.
    std::unique_ptr<DriverThread> driver_;
    std::unique_ptr<Engine> cpu_;  ///< Made at the first failure.
    Job job_;
    double work_in_frame_ = work_in_frame(job_.size);
    EngineStatus status_;
    SpotCheck spot_check_;
    std::vector<Slot> slots_;
    bool gpu_serves_ = false;
    PaceWatch pace_;
    std::optional<double> outrun_;  ///< The GPU's speed, once a live source has outrun it.
    bool trusted_ = true;
    SteadyClock::time_point serving_since_, retry_at_;
    SteadyClock::duration retry_wait_;
};

}  // namespace

double work_in_frame(std::uint32_t size) {
    // A size with a large prime factor is padded, and transformed twice.
    const auto length = make_plan(size, {}).length;
    return (length == size ? 1.0 : 2.0) * length * std::log2(length);
}

Patience patience_for(const FailoverSettings& settings, double work, unsigned users) {
    // A fifth of what a Mali-T760 is expected to manage at its lowest clock, 100 MHz.
    constexpr double work_per_unit_second = 5.5e6;
    const std::chrono::milliseconds slowest{
        std::llround(1000 * work * users / work_per_unit_second / settings.compute_units)};
    const auto while_idle = std::max(settings.hang_after, slowest);
    // A GPU's driver that uses the processor may be spinning, or serving another pipeline.
    return {while_idle, while_idle + std::chrono::seconds{settings.device_is_cpu ? 300 : 0}};
}

std::unique_ptr<Engine> make_failover_engine(EngineFactory factory,
                                             const FailoverSettings& settings,
                                             const std::stop_token& stop) {
    auto driver = std::make_unique<DriverThread>(factory);
    if (const auto failure = driver->wait_until_serving(settings.at_start, stop))
        throw std::runtime_error{failure->reason};
    return std::make_unique<FailoverEngine>(std::move(factory), std::move(driver), settings, stop);
}

std::unique_ptr<Engine> make_waiting_engine(const Job& job, const std::string& reason,
                                            SteadyClock::duration wait,
                                            const FailoverSettings& settings,
                                            const std::stop_token& stop) {
    return std::make_unique<FailoverEngine>(job, reason, wait, settings, stop);
}

}  // namespace spectrad::gpu
