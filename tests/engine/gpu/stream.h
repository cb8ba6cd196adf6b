#pragma once

#include <functional>

#include "engine/engine.h"
#include "support/oracle.h"

namespace spectrad::test {

/// Plays a pipeline's part: slots are asked for early and filled late, two batches are in flight,
/// and spectra run across batches. Every frame that comes back is held against the oracle.
class Stream : ResultSink {
public:
    explicit Stream(Engine& engine);

    /// Submits one batch and collects one.
    void step();
    /// Steps until `done`, and throws if that takes a minute.
    void run_until(const std::function<bool()>& done);
    /// Closes the stream and collects the rest.
    void finish();

    /// The next batch starts with a NaN sample. For cf32 only.
    void spoil_next_batch() { spoil_ = true; }

    /// Asks for the check at the end, after finish().
    void check_at_end() { engine_.check_at_end(*this); }

    double behind_rate_hz = 0;  ///< What the batches say from now on.
    std::vector<EngineChange> changes;
    std::uint64_t submitted = 0, lost = 0;  ///< Frames, as are the next four.
    std::uint64_t from_gpu = 0, from_cpu = 0, wrong = 0, not_finite = 0;
    std::uint64_t checks_passed = 0;

    bool is_accounted_for() const { return submitted == lost + from_gpu + from_cpu; }

private:
    void submit(bool closes);
    void collect();
    void add(const Partial& partial) override;
    void spot_check_passed() override { ++checks_passed; }
    void engine_changed(const EngineChange& change) override { changes.push_back(change); }

    Engine& engine_;
    Job job_;
    Bytes samples_;
    std::vector<Powers> frames_;  ///< The signal repeats after these.
    std::vector<std::span<std::byte>> memory_;
    std::uint64_t batches_in_ = 0, batches_out_ = 0;
    bool spoil_ = false;
};

}  // namespace spectrad::test
