#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "engine/compute_settings.h"
#include "engine/engine.h"

namespace spectrad {

/// What this processor can run, the default first. The last is always `plain`.
std::vector<InstructionSet> available_instruction_sets();

/// Throws InputError if this processor lacks the instruction set that the settings name.
std::unique_ptr<Engine> make_cpu_engine(const CpuSettings& settings, const Job& job);

/// The threads that make_cpu_engine would have, the caller's included.
unsigned cpu_engine_threads(const CpuSettings& settings);

/// The memory that make_cpu_engine would take, slots included, found without taking it.
std::uint64_t cpu_engine_bytes(const CpuSettings& settings, const Job& job);

/// Whether the size has no prime factor above 13. Other sizes take several times as long.
bool is_fast_size(std::uint32_t size);

/// The fast sizes next below and next above, within the limits. A fast size gives itself twice.
std::pair<std::uint32_t, std::uint32_t> nearest_fast_sizes(std::uint32_t size);

}  // namespace spectrad
