#pragma once

#include <CL/cl.h>

#include <string>

namespace t760 {

struct Compiled {
    cl_program real = nullptr;  ///< PoCL's, which lasts as long as the process. Null if refused.
    std::string log;
};

/// Builds on PoCL, and refuses what Midgard compilers refuse or get wrong.
Compiled compile(const std::string& source, const std::string& options);

}  // namespace t760
