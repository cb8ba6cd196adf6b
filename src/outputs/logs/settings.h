#pragma once

#include <string>

namespace spectrad {

struct LogSettings {
    bool operator==(const LogSettings&) const = default;

    /// For `check`.
    std::string description() const { return {}; }
};

}  // namespace spectrad
