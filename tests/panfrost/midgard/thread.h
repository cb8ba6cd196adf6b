#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace spectrad::midgard {

/// 128 bits, seen as lanes of one width.
template <class Lane>
using Lanes = std::array<Lane, 16 / sizeof(Lane)>;
using Register = Lanes<std::uint32_t>;
using Registers = std::array<Register, 32>;

template <class Lane>
Lane lane_of(const Register& value, unsigned index) {
    Lane lane;
    std::memcpy(&lane, reinterpret_cast<const std::byte*>(&value) + index * sizeof lane,
                sizeof lane);
    return lane;
}

/// The bits of `ones` where `mask` is set, and of `zeros` elsewhere.
inline Register blend(const Register& mask, const Register& ones, const Register& zeros) {
    Register result;
    for (unsigned k = 0; k < result.size(); ++k)
        result[k] = (ones[k] & mask[k]) | (zeros[k] & ~mask[k]);
    return result;
}

/// One work item.
struct Thread {
    alignas(16) Registers registers;
    /// What the load/store unit reads as `Argument::stack` and above, at that index.
    std::array<Register, 8> fixed_arguments;
    std::span<std::byte> own_memory;  ///< For spills and private arrays.
    std::uint32_t next_quadword;
    bool finished;
};

}  // namespace spectrad::midgard
