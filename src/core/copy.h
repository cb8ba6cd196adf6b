#pragma once

#include <algorithm>

namespace spectrad {

/// Returns the end of the copy. GCC 12 makes std::ranges::copy of a span a loop of single elements,
/// which for bytes is a hundred times the work.
template <class Value>
Value* copy_all(const auto& from, Value* into) noexcept {
    return std::copy_n(from.data(), from.size(), into);
}

}  // namespace spectrad
