#pragma once

#include <memory>

#include "engine/opencl/transform.h"

namespace spectrad::opencl {

/// The memory of an engine's slots, and the way that samples reach the device and results return.
class Slots {
public:
    virtual ~Slots() = default;

    /// Room for the schedule's header and then the samples. Valid unless the slot is in flight.
    virtual std::byte* memory(std::uint32_t index) noexcept = 0;

    /// Enqueues and flushes all of a batch's work, without waiting.
    virtual void start(std::uint32_t index, const Schedule& schedule, Commands& commands) = 0;

    /// Once the commands have finished: one partial's traces, one after another, in natural order.
    /// Valid until the next call.
    virtual const float* partial(std::uint32_t index, const Schedule& schedule,
                                 std::uint32_t number) noexcept = 0;

    /// After a failure: copies from `offset` of a slot in flight, whatever state it was left in.
    virtual void salvage(std::uint32_t index, std::size_t offset, std::span<std::byte> into) = 0;
};

/// The most commands that Slots::start adds to those of the transform.
inline constexpr std::size_t most_slot_commands = 4;

/// Slots that kernels read in place where memory is unified, else pinned ones that are uploaded.
std::unique_ptr<Slots> make_slots(const Session& session, const Transform& transform,
                                  ProgramCache* cache);

}  // namespace spectrad::opencl
