#include "engine/choice/select_engine.h"

#include <fmt/format.h>

#include <stdexcept>

#include "engine/cpu/cpu_engine.h"
#include "engine/gpu/discovery.h"
#include "engine/gpu/start.h"

namespace spectrad {
namespace {

/// The CPU engine where a GPU was wanted, which says why there is none.
class FallbackEngine final : public Engine {
public:
    FallbackEngine(std::unique_ptr<Engine> cpu, std::string reason)
        : cpu_{std::move(cpu)}, reason_{std::move(reason)} {}

    const Job& job() const noexcept override { return cpu_->job(); }
    EngineStatus status() const override {
        auto status = cpu_->status();
        status.fallback_reason = reason_;
        return status;
    }
    std::span<std::byte> slot(std::uint32_t index) noexcept override { return cpu_->slot(index); }
    void submit(std::uint32_t index, const Batch& batch) override { cpu_->submit(index, batch); }
    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        return cpu_->collect(index, sink);
    }

private:
    std::unique_ptr<Engine> cpu_;
    std::string reason_;
};

/// Where one thread reads and computes, all the slots together should fit in its level-2 cache.
std::unique_ptr<Engine> cpu_engine_alone(const CpuSettings& settings, Job job) {
    constexpr std::size_t cached_slot_bytes = 128 << 10;
    if (job.read_in_turn && cpu_engine_threads(settings) == 1) {
        const auto frames = cached_slot_bytes / (job.hop * bytes_per_sample(job.format));
        job.slot_frames =
            std::clamp(static_cast<std::uint32_t>(frames),
                       std::min(job.fewest_slot_frames, job.slot_frames), job.slot_frames);
    }
    return make_cpu_engine(settings, job);
}

}  // namespace

std::unique_ptr<Engine> select_engine(const ComputeSettings& settings, const Job& job,
                                      const std::stop_token& stop) {
    if (settings.backend == Backend::cpu) return cpu_engine_alone(settings.cpu, job);
    // The CPU engine judges the GPU, so a fault in its settings must not be blamed on a device.
    make_cpu_engine(settings.cpu, {.size = smallest_fft_size, .hop = 1, .paced_rate_hz = 1});

    std::unique_ptr<Engine> engine;
    std::vector<std::string> failures;
    const auto take = [&](const gpu::DeviceReport& device) {
        try {
            engine = gpu::start_gpu_engine(device, job, settings, stop);
        } catch (const std::exception& error) {
            failures.push_back(fmt::format("{}: {}", device.limits.name, error.what()));
        }
        return engine != nullptr;
    };
    const auto libraries = gpu::offer_devices(settings, take, stop);
    if (engine) return engine;

    auto reason = failures.empty() ? gpu::why_no_device(libraries, settings)
                                   : fmt::format("{}", fmt::join(failures, "; "));
    if (stop.stop_requested())
        reason = "stopped before a GPU was ready";
    else if (settings.backend != Backend::automatic)
        throw std::runtime_error{
            fmt::format("backend '{}' has no device that works: {}. Run 'spectrad doctor'",
                        name_in(backend_names, settings.backend), reason)};
    return std::make_unique<FallbackEngine>(cpu_engine_alone(settings.cpu, job), reason);
}

}  // namespace spectrad
