#include "diagnosis/bench.h"

#include <fmt/core.h>

#include <thread>

#include "engine/cpu/cpu_engine.h"
#include "engine/gpu/discovery.h"
#include "engine/gpu/start.h"

namespace spectrad::diagnosis {
namespace {

/// About all that USB 2 carries.
constexpr double usb_msamples_per_s = 20;
constexpr double promised_error_db = 0.01;

template <class Make>
BenchRow measured(BenchRow row, const BenchSettings& settings, Make make_engine) {
    const auto progress = [&, label = row.label()](double done) { settings.progress(label, done); };
    try {
        progress(0);
        row.measurement = measure(*make_engine(), settings.seconds, progress);
    } catch (const std::exception& error) {
        row.failure = error.what();
    }
    return row;
}

std::vector<CpuSettings> cpu_engines() {
    std::vector<CpuSettings> engines;
    for (const auto set : available_instruction_sets()) engines.push_back({set, 1});
    if (const unsigned cores = std::thread::hardware_concurrency(); cores > 1)
        engines.insert(engines.begin() + 1, {engines.front().instruction_set, cores});
    return engines;
}

/// Of the accurate rows that `is_wanted`, the one that costs the processor least.
template <class Wanted>
const BenchRow* cheapest(const std::vector<BenchRow>& rows, Wanted is_wanted) {
    const BenchRow* best = nullptr;
    for (const auto& row : rows)
        if (row.failure.empty() && row.measurement.error_db <= promised_error_db &&
            is_wanted(row) &&
            (!best ||
             row.measurement.msamples_per_cpu_s() > best->measurement.msamples_per_cpu_s()))
            best = &row;
    return best;
}

}  // namespace

std::string BenchRow::label() const {
    if (threads == 0) return backend + ", " + device;
    return fmt::format("{}, {} thread{}", backend, threads, threads == 1 ? "" : "s");
}

Job bench_job(std::uint32_t fft_size) {
    return {.size = fft_size,
            .hop = fft_size,
            .average = std::clamp((4U << 20) / fft_size, 4U, 64U),
            .slot_frames = std::max(2U, (256U << 10) / fft_size)};
}

std::vector<BenchRow> run_bench(const BenchSettings& settings) {
    const Job job = bench_job(settings.fft_size);
    std::vector<BenchRow> rows;
    for (const auto& cpu : cpu_engines()) {
        const std::string name{name_in(instruction_set_names, cpu.instruction_set)};
        rows.push_back(measured({name, "CPU", cpu.threads.value_or(1)}, settings,
                                [&] { return make_cpu_engine(cpu, job); }));
    }
    const ComputeSettings any{.backend = Backend::opencl,
                              .opencl_library = settings.opencl_library};
    const auto measure_device = [&](const gpu::DeviceReport& device) {
        const auto& it = device.limits;
        if (it.api == gpu::Api::gles && !it.is_gpu) return false;
        rows.push_back(
            measured({std::string{name_of(it.api)}, it.name, 0, it.is_gpu}, settings, [&] {
                auto engine = gpu::start_gpu_engine(device, job, any, {});
                if (const auto reason = engine->status().fallback_reason)
                    throw std::runtime_error{*reason};
                return engine;
            }));
        return false;
    };
    const auto libraries = gpu::offer_devices(any, measure_device, {});
    if (rows.back().backend != "opencl")
        rows.push_back({"opencl", "no device", 0, false, gpu::why_no_device(libraries, any)});
    if (settings.opencl_library.empty())
        gpu::offer_devices({.backend = Backend::gles}, measure_device, {});
    return rows;
}

Advice advise(const std::vector<BenchRow>& rows) {
    const auto* cpu = cheapest(rows, [](const BenchRow& row) { return row.threads == 1; });
    const auto* gpu = cheapest(rows, [](const BenchRow& row) { return row.is_gpu; });
    if (!gpu) return {"cpu", "", "no GPU works here"};
    // One GPU may go by one name in both APIs.
    const bool is_ambiguous = std::ranges::count(rows, gpu->device, &BenchRow::device) > 1;
    const std::string backend = is_ambiguous ? gpu->backend : "auto";
    if (!cpu) return {backend, gpu->device, "no CPU engine works here"};

    const auto &on_gpu = gpu->measurement, &on_cpu = cpu->measurement;
    const double share = on_cpu.msamples_per_cpu_s() / on_gpu.msamples_per_cpu_s();
    if (share >= 1)
        return {"cpu", "",
                fmt::format("{} costs {:.1f} times the processor time of {}", gpu->device, share,
                            cpu->backend)};
    if (on_gpu.msamples_per_s < std::min(usb_msamples_per_s, on_cpu.msamples_per_s))
        return {"cpu", "",
                fmt::format("{} frees the processor, but only up to {:.1f} MS/s", gpu->device,
                            on_gpu.msamples_per_s)};
    return {backend, gpu->device,
            fmt::format("up to {:.0f} MS/s it needs {:.1f}% of the processor time of {}",
                        on_gpu.msamples_per_s, 100 * share, cpu->backend)};
}

}  // namespace spectrad::diagnosis
