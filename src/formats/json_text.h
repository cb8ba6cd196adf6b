#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace spectrad {

/// For JSON from outside, whose depth could otherwise overflow the stack of whatever copies or
/// prints it. The words of its InputError go on from a name: "is nested too deeply".
nlohmann::ordered_json parse_json(std::string_view text, int deepest = 32);

/// Makes strings of the NaN and Infinity that Python writes, which JSON does not have.
std::string with_non_numbers_quoted(std::string text);

/// "at line 3: a comma follows the last item", for a syntax error that the parser found on reading
/// `length` bytes and told of in `complaint`.
std::string json_error_words(std::string_view text, std::size_t length, std::string_view complaint);

}  // namespace spectrad
