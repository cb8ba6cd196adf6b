#pragma once

#include <string>
#include <string_view>

namespace spectrad::mqtt {

/// A name as one level of a topic: `/`, `+`, `#` and `%` are written as in a URL.
std::string level_of(std::string_view name);

/// Those of one pipeline.
struct Topics {
    std::string root;  ///< PREFIX/NODE
    std::string pipeline;

    std::string availability() const { return root + "/availability"; }
    std::string of(std::string_view leaf) const;
    std::string of(std::string_view group, std::string_view name) const;
};

}  // namespace spectrad::mqtt
