#pragma once

#include <fmt/format.h>

#include "config/config.h"

namespace spectrad::config {

// For a command whose flags stand for a config. A list's items have the key "".

inline Node text_node(std::string key, std::string text) {
    return {.kind = Node::Kind::scalar, .key = std::move(key), .text = std::move(text)};
}

Node scalar(std::string_view key, const auto& value) {
    return text_node(std::string{key}, fmt::format("{}", value));
}

inline Node map(std::string key, std::vector<Node> entries) {
    return {.kind = Node::Kind::map, .key = std::move(key), .children = std::move(entries)};
}

inline Node list(std::string key, std::vector<Node> items) {
    return {.kind = Node::Kind::list, .key = std::move(key), .children = std::move(items)};
}

/// Makes every error about the tree name that origin.
inline void set_origin(Node& node, const Origin& origin) {
    node.origin = origin;
    for (auto& child : node.children) set_origin(child, origin);
}

/// The text of a file that would be read as this tree.
std::string yaml_of(const Node& root);

/// As parse(), for a map that needs no reading.
Config interpret(Node root, const std::filesystem::path& file, Overrides overrides);

}  // namespace spectrad::config
