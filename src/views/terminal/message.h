#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "views/terminal/update.h"

namespace spectrad::watch {

using Parts = std::vector<std::string_view>;

// Three readings of a message. Each gives none for one that is not spectrad's.

std::optional<std::string> json_line(const Parts& parts);
std::optional<std::string> summary_line(const Parts& parts);
std::optional<Update> update_from(const Parts& parts);

}  // namespace spectrad::watch
