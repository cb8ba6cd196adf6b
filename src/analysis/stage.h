#pragma once

#include <thread>

#include "analysis/compute_stage.h"

namespace spectrad {

/// An engine with its ring and its compute thread. They last while the rate and format do.
/// A job that is read in turn has no such thread: the capture thread computes when it needs a slot.
class Stage {
public:
    Stage(const Plan& plan, std::unique_ptr<Engine> engine, Reporter& reporter,
          RunProgress& progress);
    ~Stage() { ring_.close(); }

    const Engine& engine() const { return *engine_; }
    SlotRing& ring() { return ring_; }

    /// Waits for the slots in flight, and throws what computing them met.
    void drain();

private:
    /// False once no slot came, or computing has failed.
    bool step(bool wait) noexcept;
    void compute_all() noexcept;

    std::unique_ptr<Engine> engine_;
    SlotRing ring_;
    ComputeStage compute_;
    std::exception_ptr failure_;
    std::jthread thread_;
};

}  // namespace spectrad
