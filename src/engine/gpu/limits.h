#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spectrad::gpu {

enum class Api { opencl, gles };

/// The `backend` of what it computes. A string literal.
constexpr std::string_view name_of(Api api) { return api == Api::opencl ? "opencl" : "gles"; }

/// How samples reach a device.
enum class Path {
    mapped,      ///< In place. A slot is unmapped for its kernels, and mapped again behind them.
    persistent,  ///< In place. Slots stay mapped, and may be write-combined.
    uploaded,    ///< By one copy of the bytes that are used.
};

/// What a device says of itself. Real drivers fail some queries, so each of these keeps its
/// cautious default unless the driver answers.
struct Limits {
    std::string name = "unnamed device";
    Api api = Api::opencl;
    Path path = Path::mapped;
    bool is_gpu = false;
    std::uint32_t compute_units = 1;
    std::uint32_t largest_group = 64;
    std::uint64_t local_bytes = 16'384;
    bool dedicated_local_memory = false;  ///< False on a Mali, where it is ordinary cached RAM.
    bool unified_memory = true;           ///< The device works in the host's own memory.
    std::uint64_t global_bytes = 512 << 20;
    std::uint64_t largest_allocation = 128 << 20;
    std::uint32_t uniform_bytes = 0;  ///< The largest uniform block of GLSL.

    /// A Mali under Mesa, through either API.
    bool is_panfrost() const { return name.find("(Panfrost)") != std::string::npos; }
};

}  // namespace spectrad::gpu
