#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// What each fuzz target defines.
namespace spectrad::fuzz {

/// Small inputs to start from, each of which the parser accepts.
std::vector<std::string> seeds();

/// Parses one input and checks the result. Returns whether the parser accepted it; InputError
/// counts as a refusal too. Any other exception is a finding.
bool run(std::string_view input);

inline void require(bool holds, const char* what) {
    if (!holds) throw std::logic_error{std::string{"expected that "} + what};
}

}  // namespace spectrad::fuzz
