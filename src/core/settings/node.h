#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/errors.h"

namespace spectrad::config {

/// Where a setting was given: a file's line, or a `--set` flag.
struct Origin {
    std::shared_ptr<const std::string> name;
    int line = 0;  ///< From 1; 0 for a flag.

    std::string text() const { return line > 0 ? *name + ':' + std::to_string(line) : *name; }
    InputError error(std::string_view cause) const {
        if (!name) return InputError{std::string{cause}};  // It was not read from anywhere.
        return InputError{text().append(": ").append(cause)};
    }

    /// Calls `action`, and puts this origin in front of any InputError that it throws.
    template <class Action>
    auto blamed_for(Action action) const {
        try {
            return action();
        } catch (const InputError& cause) {
            throw error(cause.what());
        }
    }
};

/// A YAML value, with aliases and merges already expanded.
struct Node {
    enum class Kind { nothing, scalar, list, map };

    Kind kind = Kind::nothing;
    Origin origin;    ///< For a map's entry, that of its key.
    std::string key;  ///< For a map's entry.
    std::string text;
    std::vector<Node> children;

    const Node* find(std::string_view wanted) const {
        for (const auto& child : children)
            if (child.key == wanted) return &child;
        return nullptr;
    }
};

/// The user's words in quotes, made safe and short enough for a message.
std::string in_quotes(std::string_view text);

}  // namespace spectrad::config
