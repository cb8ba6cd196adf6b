#include "engine/cpu/cpu_engine.h"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/errors.h"
#include "engine/cpu/periodogram.h"
#include "engine/cpu/processor.h"
#include "engine/cpu/schedule.h"

namespace spectrad::cpu {
namespace {

/// Long enough to hide a thread's waking, and short enough to balance the load.
constexpr std::uint32_t task_samples = 262'144;
/// A task's partials are delivered in a burst, which wakes the publisher only once.
constexpr std::uint32_t most_pieces_in_task = 64, most_bins_in_task = 65'536;
/// One thread reads the samples and one publishes, which cannot keep more than these busy.
constexpr unsigned most_unasked_threads = 8;
/// A job gets another thread when those at work would be busier than this.
constexpr double comfortable_load = 0.6;

/// What follows from the settings and the job, before any memory is taken.
struct Layout {
    Layout(const CpuSettings& settings, const Job& asked)
        : set{kernels_for(settings.instruction_set)},
          job{asked},
          threads{std::max(
              settings.threads.value_or(std::min(usable_cores(), most_unasked_threads)), 1U)},
          adapts{!settings.threads && threads > 1},
          task_frames{std::max(task_samples / job.size, 1U)} {
        if (!set)
            throw InputError{fmt::format("this processor cannot run the {} instruction set",
                                         name_in(instruction_set_names, settings.instruction_set))};
        if (job.paced_rate_hz == 0) job.slot_frames = std::max(job.slot_frames, threads);
        const auto affordable = std::clamp(most_bins_in_task / job.size, 1U, most_pieces_in_task);
        task_pieces = std::clamp<std::uint64_t>(task_frames / job.average, 1, affordable);
        const bool all_share_one = job.average >= std::uint64_t{threads} * task_frames;
        window = threads == 1 ? task_pieces : all_share_one ? 3 : 2 * threads * task_pieces;
    }

    const KernelSet* set;
    Job job;
    unsigned threads;
    bool adapts;  ///< Whether the load decides how many of the threads work.
    std::uint32_t task_frames, task_pieces = 1;
    std::uint32_t window = 1;  ///< The partials that may be under way at once.
};

/// The thread that collects is worker 0, and the others are helpers. Each takes the next task when
/// it is free, and keeps its totals from task to task until their partial is closed.
class CpuEngine final : public Engine {
public:
    explicit CpuEngine(const Layout& layout)
        : layout_{layout},
          periodogram_{Periodogram::make(*layout.set, layout.job)},
          batches_(layout.job.slot_count),
          schedule_{layout.job, layout.window},
          active_{layout.adapts && layout.job.paced_rate_hz > 0 ? 1 : layout.threads} {
        for (std::uint32_t n = 0; n < job().slot_count; ++n)
            slots_.emplace_back(job().slot_bytes() + frame_overrun_bytes);
        for (std::uint32_t n = 0; n < layout.window; ++n) results_.emplace_back(job());
        for (unsigned n = 0; n < layout.threads; ++n) {
            workers_.emplace_back(n, periodogram_->make_workspace());
            workers_.back().task.reserve(layout.task_pieces);
        }
        for (unsigned n = 1; n < layout.threads; ++n)
            helpers_.emplace_back(
                [this, n](const std::stop_token& stop) { help(workers_[n], stop); });
    }

    const Job& job() const noexcept override { return layout_.job; }
    EngineStatus status() const override { return {std::string{layout_.set->name}, "CPU", {}}; }

    std::span<std::byte> slot(std::uint32_t index) noexcept override {
        return std::span{slots_[index]}.first(job().slot_bytes());
    }

    void submit(std::uint32_t index, const Batch& batch) override {
        const std::lock_guard lock{mutex_};
        batches_[index] = batch;
        schedule_.submit(index, batch);
        wake_helpers();
    }

    BatchOutcome collect(std::uint32_t, ResultSink& sink) override {
        Lock lock{mutex_};
        while (!schedule_.retire_oldest()) {
            if (is_next_ready())
                deliver_next(sink, lock);
            else if (has_work(workers_[0]))
                work(workers_[0], lock);
            else
                workers_[0].wake.wait(lock);
        }
        return BatchOutcome::done;
    }

private:
    using Lock = std::unique_lock<std::mutex>;
    using Clock = std::chrono::steady_clock;

    struct Worker {
        Worker(unsigned its_number, Workspace memory)
            : number{its_number}, workspace{std::move(memory)} {}
        unsigned number;
        Workspace workspace;
        Task task;
        std::condition_variable wake;
        bool busy = false;  ///< While true, the two below belong to the worker and not to the lock.
        std::uint64_t partial = 0;
        std::uint32_t held_frames = 0;
    };

    struct Result {
        explicit Result(const Job& job) : traces{job} {}
        std::mutex mutex;
        Traces traces;
        std::atomic<std::uint32_t> frames{0};
    };

    Result& result(std::uint64_t partial) { return results_[partial % layout_.window]; }

    bool is_next_ready() {
        const auto due = schedule_.frames_due();
        return due > 0 && result(schedule_.next_to_deliver()).frames == due;
    }

    void deliver_next(ResultSink& sink, Lock& lock) {
        Result& next = result(schedule_.next_to_deliver());
        lock.unlock();
        sink.add(
            {next.frames, next.traces.sum, next.traces.max, next.traces.min, layout_.set->name});
        lock.lock();
        next.frames = 0;
        schedule_.delivered();
        wake_helpers();
    }

    bool may_take(const Worker& worker) const {
        return worker.number < active_ && schedule_.has_task();
    }

    bool has_work(const Worker& worker) const {
        return may_take(worker) || (worker.held_frames > 0 && schedule_.is_closed(worker.partial));
    }

    void wake_helpers() {
        for (Worker& worker : workers_)
            if (worker.number > 0 && !worker.busy && has_work(worker)) worker.wake.notify_one();
    }

    void help(Worker& worker, const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "fft-helper");
        const std::stop_callback on_stop{stop, [&] {
                                             const std::lock_guard lock{mutex_};
                                             worker.wake.notify_one();
                                         }};
        Lock lock{mutex_};
        while (!stop.stop_requested()) {
            if (has_work(worker)) {
                work(worker, lock);
                workers_[0].wake.notify_one();
            } else {
                worker.wake.wait(lock);
            }
        }
    }

    void work(Worker& worker, Lock& lock) {
        worker.task.clear();
        if (may_take(worker)) schedule_.take(worker.task, layout_.task_frames, active_);
        const bool finishes =
            worker.task.empty() || schedule_.is_closed(worker.task.back().partial);
        worker.busy = true;
        wake_helpers();
        lock.unlock();
        const auto start = layout_.adapts ? Clock::now() : Clock::time_point{};
        compute(worker, finishes);
        const auto spent = layout_.adapts ? Clock::now() - start : Clock::duration{};
        lock.lock();
        worker.busy = false;
        schedule_.computed(worker.task);
        if (layout_.adapts) adapt(worker.task, std::chrono::duration<double>{spent}.count());
    }

    void compute(Worker& worker, bool finishes) {
        const FlushDenormals flush;
        for (const Piece& piece : worker.task) {
            if (piece.partial != worker.partial) drain(worker);
            worker.partial = piece.partial;
            worker.held_frames += piece.frames;
            periodogram_->add(slots_[piece.slot].data(), batches_[piece.slot], piece.first_frame,
                              piece.frames, worker.workspace);
        }
        if (finishes) drain(worker);
    }

    void drain(Worker& worker) {
        if (worker.held_frames == 0) return;
        Result& to = result(worker.partial);
        const std::lock_guard lock{to.mutex};
        periodogram_->drain(worker.workspace, to.traces, to.frames > 0);
        to.frames += std::exchange(worker.held_frames, 0);
    }

    /// Each quarter second, sets the threads at work by how busy they were. A paced job's time is
    /// its signal's. Any other's is the clock's, in which a slow pipe leaves them idle.
    void adapt(const Task& task, double busy_s) {
        busy_s_ += busy_s;
        if (job().paced_rate_hz > 0) {
            for (const Piece& piece : task)
                span_s_ += piece.frames / job().paced_rate_hz * job().hop;
        } else {
            const auto now = Clock::now();
            span_s_ += std::chrono::duration<double>{now - std::exchange(adapted_, now)}.count();
        }
        if (span_s_ < 0.25 && busy_s_ < 0.25) return;
        const double needed = std::ceil(busy_s_ / (span_s_ * comfortable_load));
        active_ = static_cast<unsigned>(std::clamp<double>(needed, 1, layout_.threads));
        busy_s_ = span_s_ = 0;
        wake_helpers();
    }

    const Layout layout_;
    const std::unique_ptr<const Periodogram> periodogram_;
    std::vector<AlignedBuffer<std::byte>> slots_;
    std::vector<Batch> batches_;  ///< By slot.
    std::deque<Result> results_;
    std::deque<Worker> workers_;

    std::mutex mutex_;
    Schedule schedule_;
    unsigned active_;
    double busy_s_ = 0, span_s_ = 0;
    Clock::time_point adapted_ = Clock::now();

    std::vector<std::jthread> helpers_;  // Last, so that they end first.
};

}  // namespace
}  // namespace spectrad::cpu

namespace spectrad {

std::unique_ptr<Engine> make_cpu_engine(const CpuSettings& settings, const Job& job) {
    return std::make_unique<cpu::CpuEngine>(cpu::Layout{settings, job});
}

unsigned cpu_engine_threads(const CpuSettings& settings) {
    return cpu::Layout{settings, {}}.threads;
}

std::uint64_t cpu_engine_bytes(const CpuSettings& settings, const Job& job) {
    const cpu::Layout layout{settings, job};
    const auto footprint = cpu::Periodogram::footprint(*layout.set, job);
    const std::uint64_t size = job.size, traces = 1 + job.with_max + job.with_min;
    const auto slot_samples = std::uint64_t{layout.job.slot_frames - 1} * job.hop + size;
    return job.slot_count *
               (slot_samples * bytes_per_sample(job.format) + cpu::frame_overrun_bytes) +
           footprint.shared_bytes + layout.threads * footprint.workspace_bytes +
           layout.window * traces * size * sizeof(float);
}

}  // namespace spectrad
