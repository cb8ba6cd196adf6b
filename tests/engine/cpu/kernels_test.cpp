#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "engine/cpu/cpu_engine.h"
#include "engine/cpu/periodogram.h"
#include "engine/cpu/processor.h"
#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::cpu;
using namespace spectrad::test;

namespace {

bool is_first(const Kernel& kernel) { return kernel.role < Role::middle; }
bool is_last(const Kernel& kernel) { return kernel.role >= Role::last_sum; }
bool is_middle(const Kernel& kernel) { return !is_first(kernel) && !is_last(kernel); }

KernelFunction* watched = nullptr;
unsigned watched_calls = 0;

void call_watched(const Pass* pass, const std::byte* in, std::byte* out) {
    ++watched_calls;
    watched(pass, in, out);
}

/// A job, and the kernels of a set less those that would let the planner do without `wanted`.
struct Trial {
    Trial(const KernelSet& set, const Kernel& wanted) {
        const auto first = is_first(wanted) ? wanted.radix : 1;
        const auto last = is_last(wanted) ? wanted.radix : std::max(4U, set.lanes);
        for (Kernel kernel : set.kernels) {
            if (kernel.run == watched) kernel.run = call_watched;
            if (kernel.run_less_offset == watched) kernel.run_less_offset = call_watched;
            if (is_middle(kernel) ? !is_middle(wanted) || kernel.radix == wanted.radix
                                  : kernel.radix == (is_first(kernel) ? first : last))
                kernels.push_back(kernel);
        }
        // An odd number of turns takes an unrolled loop and then its remainder, and leaves the last
        // group of rows short.
        job.size = first * last * 35;
        if (is_middle(wanted))
            for (job.size = last * wanted.radix; job.size < 256 * last;) job.size *= wanted.radix;
        if (wanted.role == Role::last_spectrum) job.size = 101;
        job.hop = job.size - 3;
        job.with_offsets = watched == wanted.run_less_offset;
        if (is_first(wanted)) job.format = static_cast<SampleFormat>(wanted.role);
        job.with_min = wanted.role == Role::last_sum_max_min;
        job.with_max = job.with_min || wanted.role == Role::last_sum_max;
    }

    std::vector<Kernel> kernels;
    Job job{.average = 3};
};

/// A copy of the samples, then an overrun that reads as NaN, then a page that cannot be read.
class FencedSamples {
public:
    explicit FencedSamples(const Bytes& samples) {
        const auto page = static_cast<std::size_t>(::getpagesize());
        const auto used = samples.size() + frame_overrun_bytes;
        bytes_ = (used / page + 2) * page;
        start_ =
            ::mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(start_ != MAP_FAILED);
        auto* fence = static_cast<std::byte*>(start_) + bytes_ - page;
        REQUIRE(::mprotect(fence, page, PROT_NONE) == 0);
        data_ = fence - used;
        std::fill(std::copy(samples.begin(), samples.end(), data_), fence, std::byte{0xFF});
    }
    FencedSamples(const FencedSamples&) = delete;
    FencedSamples& operator=(const FencedSamples&) = delete;
    ~FencedSamples() { ::munmap(start_, bytes_); }

    const std::byte* data() const { return data_; }

private:
    void* start_;
    std::size_t bytes_;
    std::byte* data_;
};

/// No sanitizer sees into assembly, so this also watches the ends of the buffers.
Powers spectrum_of(const KernelSet& set, const Job& job, const Bytes& samples,
                   const Changes& changes) {
    constexpr std::size_t margin_floats = 1024;
    constexpr float untouched = -0.0F;  // Even a sum with zero changes its sign.
    const FencedSamples fenced{samples};
    const auto periodogram = Periodogram::make(set, job);
    auto workspace = periodogram->make_workspace();
    const auto buffers = {&workspace.scratch, &workspace.totals};
    for (auto* buffer : buffers) buffer->resize(buffer->size() + margin_floats, untouched);

    const auto frames = static_cast<std::uint32_t>(job.average);
    periodogram->add(fenced.data(), {.offsets = changes.offsets}, 0, frames, workspace);
    for (auto* buffer : buffers) {
        CHECK(std::ranges::all_of(std::span{*buffer}.last(margin_floats),
                                  [](float x) { return x == 0 && std::signbit(x); }));
        buffer->resize(buffer->size() - margin_floats);
    }
    Traces traces{job};
    periodogram->drain(workspace, traces, false);
    SpectraCollector collector{job};
    collector.add({frames, traces.sum, traces.max, traces.min, set.name});
    return collector.spectra().at(0);
}

}  // namespace

TEST_CASE("every kernel matches the oracle, whether or not the planner would choose it") {
    const KernelSet& whole = *kernels_for(GENERATE(from_range(available_instruction_sets())));
    const auto function = GENERATE(&Kernel::run, &Kernel::run_less_offset);
    for (const Kernel& kernel : whole.kernels) {
        watched = kernel.*function;
        CHECK((watched || !is_first(kernel)));
        if (!watched) continue;
        const Trial trial{whole, kernel};
        const Job& job = trial.job;
        CAPTURE(whole.name, kernel.role, kernel.radix, describe(job));
        watched_calls = 0;
        const KernelSet set{whole.name, whole.lanes, whole.sample_units, trial.kernels,
                            whole.shears};
        const auto samples = encode(seeded_signal(job.samples_in(3), job.size), job.format);
        const auto changes = seeded_changes(job, 3, job.size);
        const auto exact = exact_spectra(job, samples, changes).at(0);
        const auto fault = accuracy_fault(spectrum_of(set, job, samples, changes), exact);
        INFO(fault);
        CHECK(fault.empty());
        CHECK(watched_calls > 0);
    }
}
