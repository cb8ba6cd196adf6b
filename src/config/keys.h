#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace spectrad::config {

/// The keys that one part of a config may have. Groups of one name add up.
struct KeyGroup {
    std::string_view name;
    std::string_view place;  ///< Completes "it belongs ...".
    std::vector<std::string_view> keys;
};

/// Every key there is. A source has the group "source", and the one named after its type.
std::span<const KeyGroup> key_groups();

/// The key that says the same thing in another way, or empty. Only one of such a pair may be given.
std::string_view alternative_to(std::string_view key);

}  // namespace spectrad::config
