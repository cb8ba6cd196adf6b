#include "sources/recordings/json_text.h"

#include <cstdint>

#include "sources/recordings/bytes.h"

namespace spectrad {
namespace {

constexpr std::string_view spaces = " \t\r\n";

void append_utf8(std::string& text, std::uint32_t code) {
    if (code < 0x80) return text.push_back(static_cast<char>(code));
    const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text.push_back(static_cast<char>(0xFF80 >> more | code >> 6 * more));
    for (int part = more - 1; part >= 0; --part)
        text.push_back(static_cast<char>(0x80 | (code >> 6 * part & 0x3F)));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    std::string text;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        auto code = static_cast<std::uint32_t>(number_at(bytes, at, 2, big_endian));
        const auto low = static_cast<std::uint32_t>(number_at(bytes, at + 2, 2, big_endian));
        if (code >> 10 == 0x36 && low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
            at += 2;
        }
        append_utf8(text, code >> 11 == 0x1B ? 0xFFFD : code);
    }
    return text;
}

bool is_utf8(std::string_view text) {
    int owed = 0;
    for (const char letter : text) {
        const auto byte = static_cast<std::uint8_t>(letter);
        if ((byte >> 6 == 2) != (owed > 0)) return false;
        owed = owed > 0 ? owed - 1 : byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : byte >= 0xC0 ? 1 : 0;
    }
    return owed == 0;
}

std::string from_latin1(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) append_utf8(text, static_cast<std::uint8_t>(byte));
    return text;
}

/// The position of the next NaN, Infinity or -Infinity outside a string, and its length.
std::pair<std::size_t, std::size_t> next_non_number(std::string_view text, std::size_t at) {
    for (bool quoted = false; at < text.size(); ++at) {
        if (text[at] == '"') quoted = !quoted;
        if (quoted && text[at] == '\\') ++at;
        if (quoted || (text[at] != 'N' && text[at] != 'I' && text[at] != '-')) continue;
        for (const std::string_view word : {"NaN", "Infinity", "-Infinity"})
            if (text.substr(at).starts_with(word)) return {at, word.size()};
    }
    return {text.size(), 0};
}

}  // namespace

std::string tidied_json(std::string text) {
    using namespace std::string_view_literals;
    const bool big_endian = text.starts_with("\xFE\xFF") || text.starts_with("\0{"sv);
    if (big_endian || text.starts_with("\xFF\xFE") || text.starts_with("{\0"sv))
        text = from_utf16(text, big_endian);
    else if (!is_utf8(text))
        text = from_latin1(text);
    if (next_non_number(text, 0).second == 0) return text;

    std::string tidy;
    for (std::size_t at = 0; at < text.size();) {
        const auto [word, length] = next_non_number(text, at);
        tidy.append(text, at, word - at);
        if (length > 0) tidy.append("\"").append(text, word, length).append("\"");
        at = word + length;
    }
    return tidy;
}

std::string_view json_error_cause(std::string_view text, std::size_t length) {
    if (length > text.size()) return "the text ends too soon: the file is truncated";
    if (length == 0) return {};
    const auto read = text.substr(0, length);
    const auto last = read.back();
    const auto before = read.substr(0, length - 1).find_last_not_of(spaces);
    if ((last == '}' || last == ']') && before < length && read[before] == ',')
        return "a comma follows the last item";
    const auto comma = read.find_last_not_of("0123456789.eE+");
    if (is_digit(last) && comma > 0 && comma < length && read[comma] == ',' &&
        is_digit(read[comma - 1]))
        return "a number has a comma: write a decimal comma as a point, and do not group digits";
    if (last == '`') return "a Markdown fence is not JSON; remove the lines with backticks";
    const auto rest = text.substr(length - 1);
    if (last == '\'' || rest.starts_with("\u201c") || rest.starts_with("\u201d"))
        return "JSON needs plain double quotes";
    return {};
}

}  // namespace spectrad
