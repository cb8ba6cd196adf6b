#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "panfrost/midgard/error.h"

namespace spectrad::midgard {

struct Buffer {
    std::uint64_t address = 0;
    std::span<std::byte> bytes;

    bool holds(std::uint64_t first, std::size_t count) const {
        return first - address < bytes.size() && count <= bytes.size() - (first - address);
    }
    std::byte* at(std::uint64_t first) const { return bytes.data() + (first - address); }
};

/// The buffers that a submit lists. A job may touch nothing else.
class Memory {
public:
    explicit Memory(std::vector<Buffer> buffers) : buffers_{std::move(buffers)} {}

    const Buffer& buffer_with(std::uint64_t address, std::size_t count) const {
        for (const auto& buffer : buffers_)
            if (buffer.holds(address, count)) return buffer;
        fail("{} bytes at {:#x} are outside the job's buffers", count, address);
    }

    /// With a smaller `count`, the value's upper bytes are zero.
    template <class Value = std::uint64_t>
    Value read(std::uint64_t address, std::size_t count = sizeof(Value)) const {
        Value value{};
        std::memcpy(&value, buffer_with(address, count).at(address), count);
        return value;
    }

private:
    std::vector<Buffer> buffers_;
};

}  // namespace spectrad::midgard
