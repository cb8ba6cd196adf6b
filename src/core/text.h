#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace spectrad {

/// ASCII letters in lower case; other bytes unchanged.
std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

/// Control characters and broken UTF-8 become `\xNN`, so that text from outside cannot forge a log
/// line, drive a terminal or spoil JSON.
std::string printable(std::string_view text);

/// The nearest of `known` within two edits, ignoring letter case. Swapping neighbours is one edit.
std::optional<std::string_view> closest_spelling(std::string_view word,
                                                 std::span<const std::string_view> known);

/// The system's words for an `errno` value.
std::string error_text(int error_number);

}  // namespace spectrad
