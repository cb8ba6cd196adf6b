#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "core/settings/section.h"

namespace spectrad::exec {

/// The words of `command`, the program first. Throws InputError unless each `{field}` is in the
/// headers of all those kinds of events.
std::vector<std::string> read_command(const config::Value& list,
                                      std::span<const std::string_view> kinds);

/// With each `{field}` replaced. What a value brings in is not looked at again.
std::vector<std::string> filled(std::vector<std::string> words,
                                const nlohmann::ordered_json& fields);

/// Whether it gives a shell a script with a `{field}` in it.
bool has_field_in_script(const std::vector<std::string>& words);

}  // namespace spectrad::exec
