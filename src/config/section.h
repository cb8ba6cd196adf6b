#pragma once

#include <optional>
#include <span>

#include "config/node.h"
#include "core/names.h"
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

/// A map whose keys have been checked against the named groups of keys.h.
class Section {
public:
    Section(const Value& value, std::span<const std::string_view> groups);
    Section(const Value& value, std::string_view group) : Section{value, std::span{&group, 1}} {}

    const Origin& origin() const { return value_.origin(); }
    std::optional<Value> find(std::string_view key) const;
    Value require(std::string_view key) const;

    /// The value of a key that is true or false.
    bool flag(std::string_view key, bool otherwise = false) const;

private:
    Value value_;
};

}  // namespace spectrad::config
