#pragma once

#include <thread>

#include "analysis/compute_stage.h"
#include "core/aligned_buffer.h"

namespace spectrad {

/// An engine with its ring and its compute thread. They last while the rate and format do.
/// A job that is read in turn has no such thread: the capture thread computes when it needs a slot.
class Stage {
public:
    Stage(const Plan& plan, std::unique_ptr<Engine> engine, Reporter& reporter,
          RunProgress& progress);
    ~Stage() { ring_.close(); }

    const Engine& engine() const { return *engine_; }
    /// The engine's job, but for the format: a sweep's ring holds the radio's own samples.
    const Job& capture_job() const { return capture_job_; }
    SlotRing& ring() { return ring_; }

    /// Waits for the slots in flight, and throws what computing them met.
    void drain();

private:
    std::vector<std::span<std::byte>> ring_memory(const Plan& plan);
    /// False once no slot came, or computing has failed.
    bool step(bool wait) noexcept;
    void compute_all() noexcept;

    std::unique_ptr<Engine> engine_;
    Job capture_job_;
    std::vector<AlignedBuffer<std::byte>> raw_slots_;  ///< For a sweep.
    SlotRing ring_;
    ComputeStage compute_;
    std::exception_ptr failure_;
    std::jthread thread_;
};

}  // namespace spectrad
