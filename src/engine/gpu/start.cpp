#include "engine/gpu/start.h"

#include <charconv>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include "engine/gpu/crash_record.h"
#include "engine/gpu/failover.h"
#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/kernel_cache.h"
#include "engine/gpu/probe.h"
#include "engine/gpu/self_test.h"

namespace spectrad::gpu {
namespace {

/// Pipelines start their GPU engines in turn: sixteen compilers at once would not fit in a board's
/// memory, and the later pipelines often find their kernels in the cache.
class Turn {
public:
    explicit Turn(const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        if (!freed_.wait(lock, stop, [] { return !taken_; }))
            throw std::runtime_error{"the start was stopped"};
        taken_ = true;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        const std::lock_guard lock{mutex_};
        taken_ = false;
        freed_.notify_all();
    }

    struct Hang {
        DeviceReport device;
        std::string failure;
        SteadyClock::time_point time;
    };
    /// Spares the pipelines in the queue from each waiting for the same hang.
    std::optional<Hang>& last_hang() const { return last_hang_; }

private:
    static inline std::mutex mutex_;
    static inline std::condition_variable_any freed_;
    static inline bool taken_ = false;
    static inline std::optional<Hang> last_hang_;
};

EngineFactory factory_for(const DeviceReport& device, const Job& job, const CpuSettings& cpu,
                          const std::filesystem::path& cache_folder) {
    return [=] {
        KernelCache cache{cache_folder};
        // This is the driver's own thread, which ends when the engine has.
        thread_local const DriverInUse in_use{kernel_cache_folder(), device.limits.name};
        auto engine = make_gpu_engine(open_driver(device, &cache), job);
        self_test(*engine, cpu);
        return engine;
    };
}

/// Throws unless the device passes in a child process. Only then may the daemon enter the driver.
EngineFactory probed_factory(const Turn& turn, const DeviceReport& device, const Job& job,
                             const CpuSettings& cpu, const std::stop_token& stop) {
    if (const auto& hang = turn.last_hang();
        hang && hang->device.is_same_as(device) &&
        SteadyClock::now() - hang->time < std::chrono::seconds{10})
        throw std::runtime_error{hang->failure};

    const auto trial = try_device(device, job, cpu, stop);
    if (trial.hung) turn.last_hang() = {device, trial.failure, SteadyClock::now()};
    if (!trial.failure.empty()) throw std::runtime_error{trial.failure};
    if (DriverThread::any_is_stuck()) throw std::runtime_error{"the driver still hangs"};

    const auto folder = trial.cache_is_suspect ? std::filesystem::path{} : kernel_cache_folder();
    return factory_for(device, job, cpu, folder);
}

std::optional<std::chrono::milliseconds> timeout_from_environment() {
    const char* const value = std::getenv("SPECTRAD_GPU_TIMEOUT_MS");
    const std::string_view text = value ? value : "";
    if (text.empty()) return std::nullopt;
    std::uint32_t count = 0;
    const auto* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, count).ptr != end || count < 500)
        throw std::runtime_error{
            "SPECTRAD_GPU_TIMEOUT_MS must be a whole number from 500 to 4294967295"};
    return std::chrono::milliseconds{count};
}

}  // namespace

std::unique_ptr<Engine> start_gpu_engine(const DeviceReport& device, const Job& job,
                                         const ComputeSettings& compute,
                                         const std::stop_token& stop) {
    const CpuSettings& cpu = compute.cpu;
    FailoverSettings settings{cpu, !device.limits.is_gpu, device.limits.compute_units};
    settings.leaves_slow_gpu = compute.backend == Backend::automatic;
    settings.hang_after = timeout_from_environment().value_or(settings.hang_after);
    // A retry's turn ends with its probe: nothing limits the time that it then spends in the
    // driver.
    settings.probe = [=](const std::stop_token& retry_stop) {
        return probed_factory(Turn{retry_stop}, device, job, cpu, retry_stop);
    };
    const Turn turn{stop};
    record_crashes(kernel_cache_folder());
    if (const auto quarantine = quarantine_of(kernel_cache_folder(), device.limits.name))
        return make_waiting_engine(job_on(device.limits, job),
                                   device.limits.name + ": " + quarantine->reason, quarantine->left,
                                   settings, stop);
    return make_failover_engine(probed_factory(turn, device, job, cpu, stop), settings, stop);
}

}  // namespace spectrad::gpu
