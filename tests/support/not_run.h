#pragma once

#include <iostream>
#include <string_view>

namespace spectrad::test {

/// For what this machine cannot test. scripts/test shows these lines even if all passes.
inline void not_run(std::string_view what_and_why) {
    std::cout << "\nNOT RUN: " << what_and_why << std::endl;
}

}  // namespace spectrad::test
