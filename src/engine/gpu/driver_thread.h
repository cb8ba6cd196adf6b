#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <thread>

#include "engine/engine.h"
#include "engine/gpu/patience.h"
#include "engine/gpu/stored_partials.h"

namespace spectrad::gpu {

struct Failure {
    EngineChange::Cause cause;
    std::string reason;
    bool is_stop = false;  ///< A stop cut the wait short, so the driver may well be healthy.
};

/// Makes an engine that is ready to serve, or throws. It may outlive its caller, so it must own
/// all that it uses.
using EngineFactory = std::function<std::unique_ptr<Engine>()>;

/// One life of a GPU engine, from its making to its destruction, on a thread that can be left
/// behind: a driver can block in any call. One thread makes all the calls below, and none of them
/// waits without limit. After a failure the engine gets no more work.
class DriverThread {
public:
    explicit DriverThread(EngineFactory factory);
    DriverThread(const DriverThread&) = delete;
    DriverThread& operator=(const DriverThread&) = delete;
    ~DriverThread();

    /// In this process.
    static unsigned count() noexcept;
    /// Those of them that give the device work: not starting, failed or retired.
    static unsigned count_serving() noexcept;
    /// A thread that was given up on is still inside the driver. Another would only join it there.
    static bool any_is_stuck() noexcept;

    enum class Phase { starting, serving, failed, ended };
    Phase phase() const;
    std::optional<Failure> wait_until_serving(const Patience& patience,
                                              const std::stop_token& stop);

    /// These four may be called once it has served.
    const Job& job() const noexcept;
    const EngineStatus& status() const noexcept;
    bool keeps_slots() const noexcept;
    std::span<std::byte> slot(std::uint32_t index) const;

    void submit(std::uint32_t index, const Batch& batch);
    /// On success, partials() has the batch's until the next call.
    std::optional<Failure> collect(std::uint32_t index, const Patience& patience,
                                   const std::stop_token& stop);
    const StoredPartials& partials() const noexcept;

    /// Drops the submissions that have not reached the engine yet.
    void give_up(const Failure& failure);
    /// After a failure: whether the slot's memory is gone, since the driver was given it.
    bool took(std::uint32_t index) const;
    /// After a failure: what the engine gives back of a slot that it took, until the next call.
    /// Empty if it gives nothing, or not at once.
    std::span<const std::byte> salvage(std::uint32_t index, std::size_t bytes);
    /// Lets the thread destroy the engine, and with it the slots' memory.
    void retire();

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
    std::thread thread_;
};

}  // namespace spectrad::gpu
