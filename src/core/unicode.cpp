#include "core/unicode.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>

namespace spectrad {
namespace {

using namespace std::string_view_literals;

EncodingError error_after(std::string_view read, std::string_view encoding, std::string_view has) {
    const int line = 1 + static_cast<int>(std::ranges::count(read, '\n'));
    return {fmt::format("is not {} text: line {} has {}; save it as UTF-8", encoding, line, has),
            line};
}

/// `bytes` begin with their byte-order mark.
template <class Unit>
std::string from_units(std::string_view bytes) {
    const bool big_endian = bytes[0] != '\xFF';
    std::basic_string<Unit> units(bytes.size() / sizeof(Unit), 0);
    for (std::size_t at = 0; at < units.size() * sizeof(Unit); ++at) {
        const auto place = big_endian ? sizeof(Unit) - 1 - at % sizeof(Unit) : at % sizeof(Unit);
        units[at / sizeof(Unit)] |= Unit{static_cast<unsigned char>(bytes[at])} << 8 * place;
    }
    const auto encoding = sizeof(Unit) == 2 ? "UTF-16"sv : "UTF-32"sv;
    std::string text;
    try {
        if constexpr (sizeof(Unit) == 2)
            utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
        else
            utf8::utf32to8(units.begin(), units.end(), std::back_inserter(text));
    } catch (const utf8::exception&) {
        throw error_after(text, encoding, "a broken character");
    }
    if (bytes.size() % sizeof(Unit) != 0) throw error_after(text, encoding, "part of a character");
    return text;
}

void unify_line_ends(std::string& text) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < text.size(); ++at)
        if (text[at] != '\r' || text[at + 1] != '\n')
            text[kept++] = text[at] == '\r' ? '\n' : text[at];
    text.resize(kept);
}

}  // namespace

std::string decoded_text(std::string bytes) {
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
        bytes = from_units<char32_t>(bytes);
    else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        bytes = from_units<char16_t>(bytes);
    // A tool that adds a mark does not always look for one.
    std::string_view text = bytes;
    while (text.starts_with("\uFEFF")) text.remove_prefix(3);
    bytes.erase(0, bytes.size() - text.size());
    unify_line_ends(bytes);

    text = bytes;
    // Programs in C may write the NUL that ends their string.
    if (const auto nul = text.find('\0'); text.find_first_not_of('\0', nul) != text.npos)
        throw error_after(text.substr(0, nul), "UTF-8",
                          "a NUL byte, as a binary file has, or UTF-16 without a byte-order mark");
    if (const auto good = utf8_prefix(text); good.size() < text.size())
        throw error_after(
            good, "UTF-8",
            fmt::format("the byte {:#x}", static_cast<unsigned char>(text[good.size()])));
    return bytes;
}

std::string_view utf8_prefix(std::string_view bytes) {
    return {bytes.begin(), utf8::find_invalid(bytes.begin(), bytes.end())};
}

}  // namespace spectrad
