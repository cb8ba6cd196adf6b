#pragma once

#include <optional>
#include <span>

#include "core/names.h"
#include "core/settings/node.h"
#include "core/units.h"

namespace spectrad::config {

/// Typed reading of one value. Every call throws an InputError that names its origin and key.
class Value {
public:
    Value(const Node& node, std::string_view name) : node_{&node}, name_{name} {}

    const Node& node() const { return *node_; }
    const Origin& origin() const { return node_->origin; }
    /// "FILE:LINE: 'key' CAUSE"
    InputError error(std::string_view cause) const;

    /// Not empty.
    const std::string& text() const;
    bool flag() const;
    double quantity(Quantity kind) const;
    double quantity(Quantity kind, double least, double most) const;
    /// A list's items. A lone scalar counts as a list of one.
    std::vector<Value> items() const;

    /// The index of the name that the value spells, in any letter case.
    std::size_t choice(std::span<const std::string_view> names) const;

    /// The `value` of the table's row whose `name` the value spells.
    template <class Table>
    auto choice_in(const Table& table) const {
        std::vector<std::string_view> names;
        names.reserve(table.size());
        for (const auto& row : table) names.push_back(row.name);
        return table[choice(names)].value;
    }

private:
    const Node* node_;
    std::string_view name_;
};

/// The keys that one part of a config may have. Each stands beside the code that reads them.
struct KeyGroup {
    std::string_view place;  ///< Completes "it belongs ...".
    std::vector<std::string_view> keys;
};

/// The key that says the same thing in another way, or empty. Only one of such a pair may be given.
std::string_view alternative_to(std::string_view key);

/// Whoever knows all the keys there are can add where this one belongs.
struct UnknownKey : InputError {
    UnknownKey(const Node& entry, std::vector<std::string_view> keys)
        : InputError{entry.origin.error("unknown key " + in_quotes(entry.key))},
          key{entry.key},
          has_value{entry.kind != Node::Kind::nothing},
          known{std::move(keys)} {}

    std::string key;
    bool has_value;
    std::vector<std::string_view> known;
};

/// A map whose keys have been checked. Throws UnknownKey.
class Section {
public:
    Section(const Value& value, std::span<const KeyGroup> groups);
    Section(const Value& value, const KeyGroup& group) : Section{value, std::span{&group, 1}} {}

    const Origin& origin() const { return value_.origin(); }
    std::optional<Value> find(std::string_view key) const;
    Value require(std::string_view key) const;

    /// The value of a key that is true or false.
    bool flag(std::string_view key, bool otherwise = false) const;

private:
    Value value_;
};

/// For a map with a `type`: the row of `kinds` that has that `name`, and the map checked against
/// `common` and the row's `keys`.
template <class Kind>
std::pair<const Kind*, Section> typed_section(const Value& value, const KeyGroup& common,
                                              std::span<const Kind> kinds) {
    std::vector groups{common};
    std::vector<std::string_view> names;
    for (const auto& kind : kinds) {
        groups.push_back(kind.keys);
        names.push_back(kind.name);
    }
    // A misspelt `type` is an unknown key, before it is a missing one.
    const auto* const named = value.node().find("type");
    const auto type = named ? Value{*named, "type"} : Section{value, groups}.require("type");
    const auto& kind = kinds[type.choice(names)];
    return {&kind, Section{value, std::array{common, kind.keys}}};
}

}  // namespace spectrad::config
