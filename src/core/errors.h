#pragma once

#include <stdexcept>

namespace spectrad {

/// The user's command line, config or input file is wrong: exit status 2.
/// Every other exception means exit status 1.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace spectrad
