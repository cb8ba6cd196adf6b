#pragma once

#include <string>

#include "engine/opencl/plan.h"

namespace spectrad::opencl {

inline constexpr const char* build_options = "-cl-std=CL1.2";

/// The whole program for one stage, whose kernel is named "stage". It does not depend on the
/// window, the average or the slots, nor on more of the hop than whether it is even.
std::string stage_source(const Job& job, const Plan& plan, const Stage& stage);

/// The program whose kernel is named "join".
std::string join_source();

}  // namespace spectrad::opencl
