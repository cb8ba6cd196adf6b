#pragma once

#include <CL/cl.h>

#include <string_view>

#include "fakes/t760/t760.h"

namespace t760 {

/// Starts every call and command. It may hang or crash, and returns the error to fail with, if any.
cl_int enter(std::string_view call);

/// Whether the result that is being read has to be wrong.
bool spoils_result();

bool limits_are_reported_late();
bool has_second_platform();

/// Adds to a counter, and to the log under `name`.
void count(std::uint64_t Counters::*counter, std::string_view name, std::uint64_t amount = 1);

/// Records a violation and returns `error`.
cl_int violation(cl_int error, const std::string& what);

}  // namespace t760
