#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "engine/gpu/limits.h"

namespace spectrad::gpu {

/// The buffers that a kernel can read or write. Each slot has its own `samples` and `results`.
enum class Place { samples, results, rows, scratch_0, scratch_1 };

struct BufferSizes {
    std::uint64_t samples = 0, results = 0, rows = 0;
    std::array<std::uint64_t, 2> scratch{};  ///< 0 where it is not needed.
};

/// One launch. Every kernel takes the slot's header, its input, its output, its own tables, and
/// eight numbers.
struct Dispatch {
    std::uint32_t kernel;
    std::uint32_t groups, group;
    Place input, output;
    std::array<std::uint32_t, 8> arguments;
    bool waits =
        false;  ///< The host must let those before it finish, before it hands this one over.
};

/// All of one batch.
struct Work {
    std::vector<Dispatch> dispatches;  ///< Each sees what those before it wrote.
    std::size_t sample_bytes = 0;      ///< The part of the slot that they read, from its start.
    std::size_t result_bytes = 0;      ///< Likewise, the part of the results that they write.
};

/// What a kernel turned out to allow and need, once it was built.
struct KernelFit {
    std::size_t largest_group;  ///< Often less than the device's: registers limit it.
    std::uint64_t local_bytes;
};

class Compiler {
public:
    virtual ~Compiler() = default;

    /// Builds kernel `index`, and forgets any that had that number or a higher one.
    virtual KernelFit build(std::uint32_t index, const std::string& source) = 0;
    virtual void set_tables(std::uint32_t index, std::span<const std::uint32_t> words) = 0;
};

/// One API's way to run kernels on one device. One thread makes it, calls it and destroys it. Any
/// call may block for as long as the driver does, and throws on any failure.
class Driver : public Compiler {
public:
    virtual const Limits& limits() const noexcept = 0;

    /// Once, when the kernels are built.
    virtual void allocate(const BufferSizes& sizes, std::uint32_t slots,
                          std::size_t most_dispatches) = 0;

    /// On the `mapped` path it is gone between start() and finish(), and may move.
    virtual std::byte* samples(std::uint32_t slot) noexcept = 0;

    /// Hands the work to the device. It waits only where a dispatch says so.
    virtual void start(std::uint32_t slot, const Work& work) = 0;
    /// Waits for it. The results last until the slot's next start().
    virtual const std::byte* finish(std::uint32_t slot) = 0;

    /// After a failure: copies from `offset` of a slot in flight, whatever state it was left in.
    virtual void salvage(std::uint32_t slot, std::size_t offset, std::span<std::byte> into) {
        std::copy_n(samples(slot) + offset, into.size(), into.begin());
    }
};

}  // namespace spectrad::gpu
