#pragma once

#include <string>
#include <string_view>

namespace spectrad {

/// Makes strict JSON in UTF-8 of what editors and scripts save: UTF-16, Latin-1, and Python's NaN
/// and Infinity, which become strings. Lines keep their numbers.
std::string tidied_json(std::string text);

/// The likely cause of a syntax error that a parser found on reading `length` bytes, or nothing.
std::string_view json_error_cause(std::string_view text, std::size_t length);

}  // namespace spectrad
