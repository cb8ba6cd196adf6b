#include "engine/gpu/driver_thread.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "engine/gpu/cpu_time.h"

namespace spectrad::gpu {
namespace {

using namespace std::chrono_literals;
using Lock = std::unique_lock<std::mutex>;

constexpr auto thread_name = "spectrad-gpu";
/// How the names of a driver's threads begin. Most drivers leave them the one that they inherit.
constexpr std::array<std::string_view, 3> drivers_threads{thread_name, "rusticl", "llvmpipe"};
/// Both are spent from the 2 s in which a signal must end the daemon.
constexpr auto wait_after_stop = 500ms;
constexpr auto wait_for_clean_up = 300ms;
constexpr auto wait_for_salvage = 700ms;

std::atomic<unsigned> threads_alive{0}, threads_serving{0}, threads_stuck{0};

/// Marks the calling thread as a DriverThread's own, as opposed to one that the driver started.
class OwnThread {
public:
    OwnThread() {
        const Lock lock{all().mutex};
        all().ids.push_back(id_);
    }
    OwnThread(const OwnThread&) = delete;
    OwnThread& operator=(const OwnThread&) = delete;
    ~OwnThread() {
        const Lock lock{all().mutex};
        std::erase(all().ids, id_);
    }

    pid_t id() const noexcept { return id_; }

    static std::vector<pid_t> all_but(pid_t id) {
        const Lock lock{all().mutex};
        auto ids = all().ids;
        std::erase(ids, id);
        return ids;
    }

private:
    struct All {
        std::mutex mutex;
        std::vector<pid_t> ids;
    };
    /// Never destroyed: a thread that was left in the driver may outlive main().
    static All& all() {
        static auto* const threads = new All;
        return *threads;
    }

    pid_t id_ = static_cast<pid_t>(::syscall(SYS_gettid));
};

struct Request {
    std::uint32_t index;
    std::optional<Batch> to_submit;  ///< None: collect.
};

}  // namespace

struct DriverThread::Shared {
    struct Slot {
        std::span<std::byte> memory;
        bool taken = false;
    };

    void live(EngineFactory factory) {
        const OwnThread self;
        thread_id = self.id();
        ::pthread_setname_np(::pthread_self(), thread_name);
        std::unique_ptr<Engine> engine;
        try {
            engine = std::exchange(factory, nullptr)();
            serve(*engine);
        } catch (const std::exception& error) {
            const Lock lock{mutex};
            fail({EngineChange::Cause::error, error.what()});
        }
        Lock lock{mutex};
        while (!retired) {
            changed.wait(lock, [this] { return retired || to_salvage; });
            if (to_salvage) salvage(lock, *engine);
        }
        lock.unlock();
        engine.reset();
        lock.lock();
        phase = Phase::ended;
        if (stuck) --threads_stuck;
        --threads_alive;
        changed.notify_all();
    }

    void serve(Engine& engine) {
        Lock lock{mutex};
        job = engine.job();
        status = engine.status();
        keeps_slots = engine.keeps_slots();
        partials.reserve_for(job);
        requests.reserve(job.slot_count + 1);
        for (std::uint32_t k = 0; k < job.slot_count; ++k) {
            slots.push_back({engine.slot(k)});
            offsets.emplace_back().reserve(job.with_offsets ? job.slot_frames : 0);
        }
        if (!failure) phase = Phase::serving;
        count_as_serving(!failure && !retired);
        changed.notify_all();
        for (;;) {
            changed.wait(lock, [this] { return !requests.empty() || failure || retired; });
            if (failure || retired) return;
            const Request request = requests.front();
            requests.erase(requests.begin());
            slots[request.index].taken = !keeps_slots;
            lock.unlock();
            carry_out(request, engine);
            lock.lock();
            if (request.to_submit || failure) continue;
            slots[request.index] = {engine.slot(request.index)};
            collecting = false;
            changed.notify_all();
        }
    }

    void carry_out(const Request& request, Engine& engine) {
        if (request.to_submit) return engine.submit(request.index, *request.to_submit);
        partials.clear();
        if (engine.collect(request.index, partials) != BatchOutcome::done)
            throw std::runtime_error{"a batch was lost"};
    }

    // The mutex is held for all that follows.

    void salvage(Lock& lock, Engine& engine) {
        const std::uint32_t index = *to_salvage;
        lock.unlock();
        try {
            if (!engine.salvage(index, salvaged)) salvaged.clear();
        } catch (const std::exception&) {
            salvaged.clear();
        }
        lock.lock();
        to_salvage.reset();
        changed.notify_all();
    }

    void post(Request request) {
        if (failure) return;
        if (auto& batch = request.to_submit) {
            offsets[request.index].assign(batch->offsets.begin(), batch->offsets.end());
            batch->offsets = offsets[request.index];
        }
        requests.push_back(request);
        changed.notify_all();
    }

    void fail(const Failure& first) {
        if (failure) return;
        failure = first;
        phase = Phase::failed;
        count_as_serving(false);
        changed.notify_all();
    }

    void count_as_serving(bool now) {
        if (now && !serving) ++threads_serving;
        if (!now && serving) --threads_serving;
        serving = now;
    }

    void count_as_stuck() {
        if (!std::exchange(stuck, true)) ++threads_stuck;
    }

    template <class Done>
    void wait(Lock& lock, const Patience& patience, const std::stop_token& stop, Done done) {
        // Another pipeline's work says nothing about this one's.
        const auto cpu_time = [this] {
            return cpu_time_of_threads(drivers_threads, OwnThread::all_but(thread_id));
        };
        HangDetector detector{patience};
        auto since_stop = 0ms;
        while (!changed.wait_for(lock, HangDetector::step, [&] { return failure || done(); })) {
            if (stop.stop_requested()) since_stop += HangDetector::step;
            const bool hung = detector.gives_up(cpu_time);
            if (!hung && since_stop < wait_after_stop) continue;
            count_as_stuck();
            fail({EngineChange::Cause::hang,
                  hung ? fmt::format("the driver hung: no answer in {:.1f} s",
                                     detector.seconds_waited())
                       : "stopped while waiting for the driver",
                  !hung});
        }
    }

    std::atomic<pid_t> thread_id{0};
    StoredPartials partials;          ///< The thread's while `collecting`, else the caller's.
    std::vector<std::byte> salvaged;  ///< Likewise, while there is a slot `to_salvage`.

    std::mutex mutex;
    std::condition_variable changed;
    Phase phase = Phase::starting;
    Job job;
    EngineStatus status;
    bool keeps_slots = false;
    std::vector<Slot> slots;
    /// Copies, by slot: a thread that was left in the driver may outlive the caller's.
    std::vector<std::vector<Offset>> offsets;
    std::vector<Request> requests;
    std::optional<Failure> failure;
    std::optional<std::uint32_t> to_salvage;
    bool collecting = false, serving = false, retired = false, stuck = false;
};

DriverThread::DriverThread(EngineFactory factory) : shared_{std::make_shared<Shared>()} {
    thread_ = std::thread{&Shared::live, shared_, std::move(factory)};
    ++threads_alive;
}

DriverThread::~DriverThread() {
    retire();
    Lock lock{shared_->mutex};
    if (shared_->changed.wait_for(lock, any_is_stuck() ? 0ms : wait_for_clean_up,
                                  [this] { return shared_->phase == Phase::ended; })) {
        lock.unlock();
        thread_.join();
        return;
    }
    shared_->count_as_stuck();
    thread_.detach();
}

unsigned DriverThread::count() noexcept { return threads_alive; }
unsigned DriverThread::count_serving() noexcept { return threads_serving; }
bool DriverThread::any_is_stuck() noexcept { return threads_stuck > 0; }

DriverThread::Phase DriverThread::phase() const {
    const Lock lock{shared_->mutex};
    return shared_->phase;
}

std::optional<Failure> DriverThread::wait_until_serving(const Patience& patience,
                                                        const std::stop_token& stop) {
    Lock lock{shared_->mutex};
    shared_->wait(lock, patience, stop, [this] { return shared_->phase == Phase::serving; });
    return shared_->failure;
}

const Job& DriverThread::job() const noexcept { return shared_->job; }
const EngineStatus& DriverThread::status() const noexcept { return shared_->status; }
bool DriverThread::keeps_slots() const noexcept { return shared_->keeps_slots; }
const StoredPartials& DriverThread::partials() const noexcept { return shared_->partials; }

std::span<std::byte> DriverThread::slot(std::uint32_t index) const {
    const Lock lock{shared_->mutex};
    return shared_->slots[index].memory;
}

void DriverThread::submit(std::uint32_t index, const Batch& batch) {
    const Lock lock{shared_->mutex};
    shared_->post({index, batch});
}

std::optional<Failure> DriverThread::collect(std::uint32_t index, const Patience& patience,
                                             const std::stop_token& stop) {
    Lock lock{shared_->mutex};
    shared_->collecting = true;
    shared_->post({index, std::nullopt});
    shared_->wait(lock, patience, stop, [this] { return !shared_->collecting; });
    return shared_->collecting ? shared_->failure : std::nullopt;
}

void DriverThread::give_up(const Failure& failure) {
    const Lock lock{shared_->mutex};
    shared_->fail(failure);
}

bool DriverThread::took(std::uint32_t index) const {
    const Lock lock{shared_->mutex};
    return shared_->slots[index].taken;
}

std::span<const std::byte> DriverThread::salvage(std::uint32_t index, std::size_t bytes) {
    Lock lock{shared_->mutex};
    if (shared_->stuck) return {};
    shared_->salvaged.resize(bytes);
    shared_->to_salvage = index;
    shared_->changed.notify_all();
    if (shared_->changed.wait_for(lock, wait_for_salvage, [this] { return !shared_->to_salvage; }))
        return shared_->salvaged;
    shared_->count_as_stuck();
    return {};
}

void DriverThread::retire() {
    const Lock lock{shared_->mutex};
    shared_->retired = true;
    shared_->count_as_serving(false);
    shared_->changed.notify_all();
}

}  // namespace spectrad::gpu
