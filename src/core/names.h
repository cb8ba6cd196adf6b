#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace spectrad {

/// One row of a table that spells an enumeration for users.
template <class Value>
struct Named {
    std::string_view name;
    Value value;
};

template <class Value, std::size_t count>
constexpr std::string_view name_in(const std::array<Named<Value>, count>& table, Value value) {
    for (const auto& row : table)
        if (row.value == value) return row.name;
    return {};
}

}  // namespace spectrad
