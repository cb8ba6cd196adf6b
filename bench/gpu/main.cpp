// Runs one chain (cu8, Hann window, FFT, power, mean of 64, no overlap) through spectrad's kernels,
// VkFFT and clFFT on the first GPU, and then through the whole engine from host memory.

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <cstring>
#include <functional>

#include "chains.h"
#include "engine/gpu/gpu_engine.h"
#include "engine/opencl/device.h"
#include "engine/opencl/host_buffer.h"
#include "support/oracle.h"

namespace spectrad::bench {
namespace {

using namespace opencl;

constexpr std::uint32_t average = 64;
constexpr double promised_error_db = 0.01;
constexpr double upload_share_wanted = 0.8;

/// How many times VkFFT's rate spectrad should reach.
double ratio_wanted(std::uint32_t size) {
    return size == 1024 || size == 2048 ? 4 : size == 4096 ? 3 : 1;
}

/// The first GPU, else the first device of any kind.
Device find_device() {
    const auto library = load_library("libOpenCL.so.1");
    std::vector<Device> all;
    for (cl_platform_id platform : list_platforms(*library))
        for (const Device& device : list_devices(library, platform)) all.push_back(device);
    if (all.empty()) throw OpenclError{"there is no OpenCL device"};
    const auto gpu = std::find_if(all.begin(), all.end(), std::mem_fn(&Device::is_gpu));
    return gpu == all.end() ? all.front() : *gpu;
}

/// The median rate, in Gsamples/s, of five rounds after one that warms up.
template <class Round>
double rate_of(std::size_t samples_in_round, Round&& round) {
    round();
    std::array<double, 5> rates{};
    for (double& rate : rates) {
        const auto start = std::chrono::steady_clock::now();
        round();
        const std::chrono::duration<double, std::nano> took =
            std::chrono::steady_clock::now() - start;
        rate = static_cast<double>(samples_in_round) / took.count();
    }
    std::sort(rates.begin(), rates.end());
    return rates[rates.size() / 2];
}

/// One spectrum's samples, repeated to fill any length, and their spectrum in float64.
class Stimulus {
public:
    explicit Stimulus(const Job& job)
        : period_{test::encode(test::seeded_signal(job.samples_in(average), job.size), job.format)},
          exact_{test::exact_spectra(job, test::decode(period_, job.format)).front()} {}

    void fill(std::span<std::byte> bytes) const {
        for (std::size_t at = 0; at < bytes.size(); at += period_.size())
            std::memcpy(&bytes[at], period_.data(), std::min(period_.size(), bytes.size() - at));
    }

    /// The worst error in whole spectra, over the bins within 60 dB of the strongest.
    double error_db(std::span<const float> sums) const {
        const double floor = 1e-6 * *std::max_element(exact_.max.begin(), exact_.max.end());
        double worst = 0;
        for (std::size_t at = 0; at < sums.size(); ++at) {
            const double exact = exact_.mean[at % exact_.mean.size()];
            const double error = std::abs(10 * std::log10(sums[at] / average / exact));
            if (exact >= floor) worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
        }
        return worst;
    }

private:
    test::Bytes period_;
    test::Powers exact_;
};

struct Result {
    double rate = 0;
    double error_db = 0;
};

Result run_chain(Chain& chain, const Setting& setting, const Stimulus& stimulus) {
    constexpr std::size_t repeats = 20;
    const std::size_t samples = setting.job.samples_in(setting.job.slot_frames);
    const double rate = rate_of(repeats * samples, [&] {
        for (std::size_t repeat = 0; repeat < repeats; ++repeat) chain.enqueue();
        chain.finish();
    });
    std::vector<float> sums(samples / average);
    check(clEnqueueReadBuffer(setting.queue, chain.sums(), CL_TRUE, 0, sums.size() * sizeof(float),
                              sums.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    return {rate, stimulus.error_db(sums)};
}

/// Keeps a copy of the latest whole spectrum.
struct LatestSpectrum final : ResultSink {
    void add(const Partial& partial) override {
        if (partial.frames == average) sums.assign(partial.sum.begin(), partial.sum.end());
    }
    std::vector<float> sums;
};

/// The slots are filled once: they keep their content, and filling is the source's cost.
Result run_engine(const Device& device, Job job, const Stimulus& stimulus) {
    constexpr std::uint32_t batches = 100;
    job.slot_frames = average;
    const auto engine = gpu::make_gpu_engine(make_driver(device, nullptr), job);
    const std::uint32_t frames = engine->job().slot_frames / average * average;
    for (std::uint32_t index = 0; index < job.slot_count; ++index)
        stimulus.fill(engine->slot(index));
    LatestSpectrum latest;
    const double rate = rate_of(batches * job.samples_in(frames), [&] {
        for (std::uint32_t step = 0; step < batches + job.slot_count; ++step) {
            const std::uint32_t index = step % job.slot_count;
            if (step >= job.slot_count && engine->collect(index, latest) != BatchOutcome::done)
                throw OpenclError{"the engine lost a batch"};
            if (step < batches) engine->submit(index, {frames, average});
        }
    });
    return {rate, latest.sums.empty() ? HUGE_VAL : stimulus.error_db(latest.sums)};
}

/// Large copies from pinned memory, with nothing else going on.
double upload_limit(const Session& session, cl_command_queue queue, std::size_t samples) {
    const std::size_t bytes = samples * bytes_per_sample(SampleFormat::cu8);
    HostBuffer pinned{session, queue, CL_MEM_READ_WRITE, bytes};
    const Buffer target = session.make_buffer(CL_MEM_READ_ONLY, bytes);
    Commands commands{session.cl(), 1};
    pinned.map(CL_MAP_WRITE, bytes, commands);
    check(clFlush(queue), "clFlush");
    commands.finish();
    std::memset(pinned.mapped(), 1, bytes);
    constexpr std::size_t copies = 8;
    return rate_of(copies * samples, [&] {
        for (std::size_t copy = 0; copy < copies; ++copy)
            check(clEnqueueWriteBuffer(queue, target.get(), CL_FALSE, 0, bytes, pinned.mapped(), 0,
                                       nullptr, nullptr),
                  "clEnqueueWriteBuffer");
        check(clFinish(queue), "clFinish");
    });
}

std::string cell(const Result& result) {
    return fmt::format("{:.3g} ({:.0e} dB)", result.rate, result.error_db);
}

/// A peer that cannot do a size says so in its cell.
template <class Make>
std::string peer_cell(Make make, const Setting& setting, const Stimulus& stimulus, double& rate) {
    try {
        const Result result = run_chain(*make(setting), setting, stimulus);
        rate = result.rate;
        return cell(result);
    } catch (const OpenclError& error) {
        return error.what();
    }
}

/// Prints one row, and returns whether it meets every target.
bool compare(const Session& session, cl_command_queue queue, std::uint32_t size,
             std::uint32_t samples, double limit) {
    Job job;
    job.size = job.hop = size;
    job.average = average;
    job.slot_frames = std::max(1U, samples / size / average) * average;
    const Stimulus stimulus{job};
    test::Bytes bytes(job.slot_bytes());
    stimulus.fill(bytes);
    const Setting setting{session, queue, job, bytes};

    const Result ours = run_chain(*spectrad_chain(setting), setting, stimulus);
    double vkfft_rate = NAN, clfft_rate = NAN;
    const auto vkfft = peer_cell(vkfft_chain, setting, stimulus, vkfft_rate);
    const auto clfft = peer_cell(clfft_chain, setting, stimulus, clfft_rate);
    const Result engine = run_engine(session.device(), job, stimulus);
    const bool met = ours.rate >= ratio_wanted(size) * vkfft_rate &&
                     engine.rate >= upload_share_wanted * limit &&
                     std::max(ours.error_db, engine.error_db) <= promised_error_db;
    fmt::print("| {} | {} | {} | {} | {:.2f} | {:.0f} | {} | {:.0f}% | {} |\n", size, cell(ours),
               vkfft, clfft, ours.rate / vkfft_rate, ratio_wanted(size), cell(engine),
               100 * engine.rate / limit, met ? "met" : "MISSED");
    std::fflush(stdout);
    return met;
}

int run(std::span<char*> arguments) {
    std::vector<std::uint32_t> sizes;
    for (const char* argument : arguments) {
        char* end = nullptr;
        const auto size = std::strtoul(argument, &end, 10);
        if (*end != 0 || size < smallest_fft_size || size > largest_fft_size || size % 2 != 0) {
            fmt::print(stderr, "Usage: gpu_bench [SIZE]...   (even sizes from 16 to 1048576)\n");
            return 2;
        }
        sizes.push_back(size);
    }
    if (sizes.empty()) sizes = {1024, 2048, 4096, 16'384, 65'536, 1000};

    const Session session{find_device()};
    const Queue queue = session.make_queue();
    const std::uint32_t samples = session.device().unified_memory ? 1 << 20 : 1 << 27;
    const double limit = upload_limit(session, queue.get(), samples);
    fmt::print("{}, driver {}. Gsamples/s (worst error). Upload limit: {:.3g}.\n\n",
               session.device().name, session.device().driver_version, limit);
    fmt::print(
        "| N | spectrad | VkFFT | clFFT | Times VkFFT | Target | From host | Of limit | Targets |\n"
        "|---|---|---|---|---|---|---|---|---|\n");
    bool met = true;
    for (const std::uint32_t size : sizes)
        met &= compare(session, queue.get(), size, samples, limit);
    return met ? 0 : 1;
}

}  // namespace
}  // namespace spectrad::bench

int main(int argc, char** argv) {
    try {
        return spectrad::bench::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        fmt::print(stderr, "gpu_bench: {}\n", error.what());
        return 1;
    }
}
