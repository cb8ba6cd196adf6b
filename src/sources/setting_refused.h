#pragma once

#include <stdexcept>

namespace spectrad {

/// From Source::open(): the radio is there, but its driver would not take a setting. Drivers say
/// the same when a transfer fails, so unlike InputError it is worth another try.
class SettingRefused : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace spectrad
