#pragma once

#include "engine/engine.h"
#include "support/oracle.h"

namespace spectrad::test {

/// Joins partials into spectra, and throws if they break the rules in engine.h.
class SpectraCollector : public ResultSink {
public:
    explicit SpectraCollector(const Job& job) : job_{job} {}
    void add(const Partial& partial) override;
    /// The spectra so far, the open one included.
    std::vector<Powers> spectra() const;

private:
    Job job_;
    std::vector<Powers> sums_;
};

/// An offset for each frame and a shift, where the job takes them.
struct Changes {
    std::vector<Offset> offsets;
    float shift_bins = 0;
};
Changes seeded_changes(const Job& job, std::uint32_t frames, std::uint32_t seed);

/// Every spectrum of the samples in float64, with each frame changed.
std::vector<Powers> exact_spectra(Job job, std::span<const std::byte> samples,
                                  const Changes& changes);

/// Runs the samples through a fresh or closed engine, in batches of seeded random lengths with
/// several in flight. Throws if a batch is lost.
std::vector<Powers> run_engine(Engine& engine, std::span<const std::byte> samples,
                               std::uint32_t seed, const Changes& changes = {});

/// Empty if they are as many and as accurate as they must be, else the first fault.
std::string spectra_fault(const std::vector<Powers>& got, const std::vector<Powers>& exact);

/// Empty if the engine matches the oracle on `frames` frames of a seeded signal, else the fault.
std::string engine_fault(Engine& engine, std::uint32_t frames, std::uint32_t seed);

/// A job of that size with seeded format, window, overlap, traces, average and slots.
Job seeded_job(std::uint32_t size, std::uint32_t seed);

/// The job in one line, for a failing test's message.
std::string describe(const Job& job);

}  // namespace spectrad::test
