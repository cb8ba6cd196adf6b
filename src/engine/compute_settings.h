#pragma once

#include <optional>
#include <string>

#include "core/names.h"

namespace spectrad {

enum class Backend { automatic, opencl, gles, cpu };

inline constexpr std::array<Named<Backend>, 4> backend_names{{
    {"auto", Backend::automatic},
    {"opencl", Backend::opencl},
    {"gles", Backend::gles},
    {"cpu", Backend::cpu},
}};

enum class InstructionSet { best, plain, neon, avx2, avx512 };

inline constexpr std::array<Named<InstructionSet>, 5> instruction_set_names{{
    {"auto", InstructionSet::best},
    {"plain", InstructionSet::plain},
    {"neon", InstructionSet::neon},
    {"avx2", InstructionSet::avx2},
    {"avx512", InstructionSet::avx512},
}};

struct CpuSettings {
    InstructionSet instruction_set = InstructionSet::best;
    std::optional<unsigned> threads;  ///< None: as many as the load needs.

    bool operator==(const CpuSettings&) const = default;
};

struct ComputeSettings {
    Backend backend = Backend::automatic;
    std::string device;          ///< Part of a GPU's name, or empty.
    std::string opencl_library;  ///< The only library to try, or empty.
    CpuSettings cpu;

    bool operator==(const ComputeSettings&) const = default;
};

}  // namespace spectrad
