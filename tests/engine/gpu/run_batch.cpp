// Runs one batch of each job through the first GPU of an API, and holds it against the oracle.
// It has no probe, self-test or failover, so that whatever watches the device sees that batch
// alone.

#include <fmt/core.h>

#include <cstring>
#include <sstream>

#include "engine/gpu/discovery.h"
#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/probe.h"
#include "support/engine_check.h"

namespace spectrad::test {
namespace {

constexpr auto usage =
    "Usage: run_batch gles|opencl 'SIZE FORMAT HOP mean[,max][,min] FRAMES AVERAGE "
    "[offsets][,shift]'...";

Job job_in(const std::string& words) {
    Job job{.slot_count = 1, .paced_rate_hz = 1};
    std::string format, traces;
    std::istringstream fields{words};
    fields >> job.size >> format >> job.hop >> traces >> job.slot_frames >> job.average;
    const auto* const named =
        std::ranges::find(sample_format_names, format, &Named<SampleFormat>::name);
    if (!fields || named == sample_format_names.end()) throw std::runtime_error{usage};
    job.format = named->value;
    job.with_max = traces.find("max") != std::string::npos;
    job.with_min = traces.find("min") != std::string::npos;
    std::string changes;
    fields >> changes;
    job.with_offsets = changes.find("offsets") != std::string::npos;
    job.with_shift = changes.find("shift") != std::string::npos;
    return job;
}

gpu::DeviceReport first_gpu(Backend backend) {
    for (const auto& library : gpu::libraries_to_try({.backend = backend}))
        for (const auto& device : gpu::survey_in_this_process(library).devices())
            if (device.limits.is_gpu) return device;
    throw std::runtime_error{"there is no such GPU"};
}

/// Empty if it is right.
std::string fault_in(const gpu::DeviceReport& device, const Job& job) {
    const auto engine = gpu::make_gpu_engine(gpu::open_driver(device, nullptr), job);
    const auto samples =
        encode(seeded_signal(job.samples_in(job.slot_frames), job.size), job.format);
    std::memcpy(engine->slot(0).data(), samples.data(), samples.size());
    const auto changes = seeded_changes(job, job.slot_frames, 1);
    Batch batch{job.slot_frames, job.average, true};
    batch.offsets = changes.offsets;
    batch.shift_bins = changes.shift_bins;
    engine->submit(0, batch);
    SpectraCollector collector{job};
    if (engine->collect(0, collector) != BatchOutcome::done) return "the batch was lost";
    return spectra_fault(collector.spectra(), exact_spectra(job, samples, changes));
}

int run(const std::vector<std::string>& arguments) {
    if (arguments.size() < 2 || (arguments[0] != "gles" && arguments[0] != "opencl"))
        throw std::runtime_error{usage};
    gpu::prepare_for_drivers();
    const auto device = first_gpu(arguments[0] == "gles" ? Backend::gles : Backend::opencl);
    fmt::print("{}, {}\n", device.limits.name, device.version);
    bool all_right = true;
    for (const auto& words : std::span{arguments}.subspan(1)) {
        const auto fault = fault_in(device, job_in(words));
        fmt::print("{}: {}\n", words, fault.empty() ? "right" : fault);
        all_right &= fault.empty();
    }
    return all_right ? 0 : 1;
}

}  // namespace
}  // namespace spectrad::test

int main(int argc, char** argv) {
    try {
        return spectrad::test::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        fmt::print(stderr, "run_batch: {}\n", error.what());
        return 2;
    }
}
