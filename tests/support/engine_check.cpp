#include "support/engine_check.h"

#include <fmt/core.h>

#include <cstring>
#include <numbers>
#include <random>
#include <stdexcept>

namespace spectrad::test {

void SpectraCollector::add(const Partial& partial) {
    const auto length = [&](bool wanted) { return wanted ? job_.size : 0; };
    if (sums_.empty() || sums_.back().frames == job_.average)
        sums_.push_back({0, std::vector<double>(job_.size),
                         std::vector<double>(length(job_.with_max)),
                         std::vector<double>(length(job_.with_min), HUGE_VAL)});
    auto& open = sums_.back();
    open.frames += partial.frames;
    if (partial.frames == 0 || partial.frames > most_frames_in_partial ||
        open.frames > job_.average)
        throw std::logic_error{"a partial is empty, too long or spans two spectra"};
    if (partial.sum.size() != job_.size || partial.max.size() != open.max.size() ||
        partial.min.size() != open.min.size())
        throw std::logic_error{"a partial's traces do not match the job"};
    for (std::size_t k = 0; k < job_.size; ++k) {
        open.mean[k] += partial.sum[k];
        if (job_.with_max) open.max[k] = std::max<double>(open.max[k], partial.max[k]);
        if (job_.with_min) open.min[k] = std::min<double>(open.min[k], partial.min[k]);
    }
}

std::vector<Powers> SpectraCollector::spectra() const {
    auto spectra = sums_;
    for (auto& spectrum : spectra)
        for (double& sum : spectrum.mean) sum /= static_cast<double>(spectrum.frames);
    return spectra;
}

Changes seeded_changes(const Job& job, std::uint32_t frames, std::uint32_t seed) {
    std::mt19937 random{seed};
    const auto between = [&](double size) {
        return static_cast<float>(size * (static_cast<double>(random() % 4097) / 2048 - 1));
    };
    const double size = full_scale(job.format) / 4;
    Changes changes{.shift_bins = job.with_shift && seed % 4 != 3 ? between(0.5) : 0};
    while (job.with_offsets && changes.offsets.size() < frames)
        changes.offsets.push_back({between(size), job.real ? 0 : between(size)});
    return changes;
}

std::vector<Powers> exact_spectra(Job job, std::span<const std::byte> samples,
                                  const Changes& changes) {
    const auto signal = decode(samples, job.format);
    if (changes.offsets.empty() && changes.shift_bins == 0) return exact_spectra(job, signal);
    const Batch batch{.offsets = changes.offsets};
    const double step = 2 * std::numbers::pi * changes.shift_bins / job.size;
    Signal frames;
    for (std::size_t frame = 0; frame * job.hop + job.size <= signal.size(); ++frame) {
        const auto [i, q] = batch.offset_of(frame);
        const auto offset = std::complex<double>{i, q} / full_scale(job.format);
        for (std::uint32_t n = 0; n < job.size; ++n)
            frames.push_back((signal[frame * job.hop + n] - offset) * std::polar(1.0, step * n));
    }
    job.hop = job.size;
    return exact_spectra(job, frames);
}

std::vector<Powers> run_engine(Engine& engine, std::span<const std::byte> samples,
                               std::uint32_t seed, const Changes& changes) {
    const Job& job = engine.job();
    const auto width = bytes_per_sample(job.format);
    const std::size_t total = (samples.size() / width - job.size) / job.hop + 1;
    std::mt19937 random{seed};
    SpectraCollector collector{job};
    std::uint32_t submitted = 0, collected = 0;
    const auto collect = [&] {
        if (engine.collect(collected++ % job.slot_count, collector) != BatchOutcome::done)
            throw std::runtime_error{"the engine lost a batch"};
    };
    // The stream's end comes either with its last frames, or in an empty batch after them.
    const bool closes_late = random() % 2;
    bool closed = false;
    for (std::size_t done = 0; !closed;) {
        const std::size_t wanted = random() % 2 ? job.slot_frames : 1 + random() % job.slot_frames;
        const auto frames = static_cast<std::uint32_t>(std::min(wanted, total - done));
        closed = closes_late ? frames == 0 : done + frames == total;
        const auto index = submitted++ % job.slot_count;
        if (frames > 0)
            std::memcpy(engine.slot(index).data(), &samples[done * job.hop * width],
                        job.samples_in(frames) * width);
        Batch batch{frames, job.average - done % job.average, closed};
        if (!changes.offsets.empty())
            batch.offsets = std::span{changes.offsets}.subspan(done, frames);
        batch.shift_bins = changes.shift_bins;
        engine.submit(index, batch);
        done += frames;
        if (submitted - collected == job.slot_count || random() % 2) collect();
    }
    while (collected < submitted) collect();
    return collector.spectra();
}

std::string engine_fault(Engine& engine, std::uint32_t frames, std::uint32_t seed) {
    const Job& job = engine.job();
    auto signal = seeded_signal(job.samples_in(frames), seed);
    if (job.real)
        for (auto& sample : signal) sample.imag(0);
    const auto samples = encode(signal, job.format);
    const auto changes = seeded_changes(job, frames, seed);
    return spectra_fault(run_engine(engine, samples, seed, changes),
                         exact_spectra(job, samples, changes));
}

std::string spectra_fault(const std::vector<Powers>& got, const std::vector<Powers>& exact) {
    if (got.size() != exact.size())
        return fmt::format("{} spectra, not {}", got.size(), exact.size());
    for (std::size_t j = 0; j < got.size(); ++j)
        if (const auto fault = accuracy_fault(got[j], exact[j]); !fault.empty())
            return fmt::format("spectrum {}: {}", j, fault);
    return {};
}

Job seeded_job(std::uint32_t size, std::uint32_t seed) {
    std::mt19937 random{seed};
    const auto below = [&](std::size_t limit) {
        return static_cast<std::uint32_t>(random() % limit);
    };
    Job job;
    job.size = size;
    job.format = sample_format_names[below(sample_format_names.size())].value;
    job.window = {window_names[below(window_names.size())].value, 1.0 + below(14)};
    const std::array overlaps{0U, size / 2, below(size * 95 / 100 + 1)};
    job.hop = size - overlaps[below(overlaps.size())];
    job.with_max = below(2);
    job.with_min = below(2);
    job.average = 1 + below(below(2) ? 4 : 40);
    job.slot_count = 2 + below(3);
    job.slot_frames = 1 + below(std::clamp(262'144U / size, 2U, 50U));
    return job;
}

std::string describe(const Job& job) {
    return fmt::format(
        "{} size={} hop={} {} beta={} max={} min={} average={} slots={}x{} real={} offsets={} "
        "shift={}",
        name_of(job.format), job.size, job.hop, name_of(job.window.kind), job.window.beta,
        job.with_max, job.with_min, job.average, job.slot_count, job.slot_frames, job.real,
        job.with_offsets, job.with_shift);
}

}  // namespace spectrad::test
