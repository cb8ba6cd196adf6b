#include "engine/gpu/self_test.h"

#include <stdexcept>

#include "engine/gpu/checker.h"
#include "engine/gpu/stored_partials.h"

namespace spectrad::gpu {
namespace {

/// Keeps the test to a fraction of a second where a desktop GPU has asked for huge slots.
constexpr std::uint32_t most_points = 2 << 20;

[[noreturn]] void fail(const std::string& why) {
    throw std::runtime_error{"the self-test failed: " + why};
}

/// One batch of the known signal, and the judge of what comes back.
class Question {
public:
    Question(Engine& engine, Checker& checker, std::uint32_t slot, const Batch& batch)
        : engine_{engine},
          checker_{checker},
          slot_{slot},
          batch_{batch},
          width_{bytes_per_sample(engine.job().format)},
          samples_(engine.job().samples_in(batch.frames) * width_) {
        write_known_signal(samples_, engine.job().format, slot + 1);
        const Job& job = engine.job();
        const auto step = static_cast<float>(full_scale(job.format) / 64);
        for (std::uint32_t n = 0; job.with_offsets && n < batch.frames; ++n)
            offsets_.push_back({step * static_cast<float>(n % 7 + 1), -4 * step});
        batch_.offsets = offsets_;
        if (job.with_shift && batch.frame_apart) batch_.shift_bins = 0.4F;
    }

    void ask() {
        std::ranges::copy(samples_, engine_.slot(slot_).begin());
        engine_.submit(slot_, batch_);
    }

    void check_answer() {
        StoredPartials partials;
        const auto outcome = engine_.collect(slot_, partials);
        for (std::size_t k = 0; k < partials.size(); ++k) judge(partials[k]);
        if (outcome != BatchOutcome::done || answered_ != batch_.frames) fail("frames are missing");
    }

private:
    void judge(const Partial& partial) {
        if (partial.frames > batch_.frames - answered_) fail("there are too many frames");
        const auto start = std::size_t{answered_} * engine_.job().hop * width_;
        const auto verdict = checker_.judge(
            partial, std::span{samples_}.subspan(start),
            batch_.offsets.subspan(offsets_.empty() ? 0 : answered_), batch_.shift_bins);
        if (verdict.kind != Verdict::Kind::right) fail(verdict.difference);
        answered_ += partial.frames;
    }

    Engine& engine_;
    Checker& checker_;
    std::uint32_t slot_;
    Batch batch_;
    std::size_t width_;
    std::vector<std::byte> samples_;
    std::vector<Offset> offsets_;
    std::uint32_t answered_ = 0;
};

}  // namespace

void self_test(Engine& engine, const CpuSettings& cpu) {
    const Job& job = engine.job();
    Checker checker{cpu, job};
    const auto frames = std::min(job.slot_frames, most_points / job.size);
    // A long batch, and behind it a short one of the kind that a spot check asks for.
    Question whole{engine, checker, 0, {.frames = frames, .lead = job.average, .closes = true}};
    Question split{engine,
                   checker,
                   1,
                   {.frames = std::min(frames, 5U),
                    .lead = std::min<std::uint64_t>(job.average, 3),
                    .closes = true,
                    .frame_apart = frames > 2 ? 1U : 0U}};
    whole.ask();
    split.ask();
    whole.check_answer();
    split.check_answer();
}

}  // namespace spectrad::gpu
