#include "core/unicode.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <utility>

namespace spectrad {
namespace {

using namespace std::string_view_literals;

EncodingError error_after(int lines, std::string_view encoding, std::string_view has) {
    return {
        fmt::format("is not {} text: line {} has {}; save it as UTF-8", encoding, lines + 1, has),
        lines + 1};
}

int lines_in(std::string_view text) { return static_cast<int>(std::ranges::count(text, '\n')); }

void unify_line_ends(std::string& text) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < text.size(); ++at)
        if (text[at] != '\r' || text[at + 1] != '\n')
            text[kept++] = text[at] == '\r' ? '\n' : text[at];
    text.resize(kept);
}

}  // namespace

TextDecoder::TextDecoder(std::string_view start) : big_endian_{!start.starts_with('\xFF')} {
    if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv))
        unit_bytes_ = 4;
    else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
        unit_bytes_ = 2;
}

void TextDecoder::append(std::string_view bytes, std::string& text) {
    (unit_bytes_ == 1 ? text : held_) += bytes;
    std::u32string units(held_.size() / unit_bytes_, 0);
    for (std::size_t at = 0; at < units.size() * unit_bytes_; ++at) {
        const auto place = big_endian_ ? unit_bytes_ - 1 - at % unit_bytes_ : at % unit_bytes_;
        units[at / unit_bytes_] |= char32_t{static_cast<unsigned char>(held_[at])} << 8 * place;
    }
    // The first of a surrogate pair waits for the second.
    if (!units.empty() && units.back() >> 10 == 0xd800 >> 10) units.pop_back();
    held_.erase(0, units.size() * unit_bytes_);
    const auto before = text.size();
    try {
        if (unit_bytes_ == 2)
            utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
        else
            utf8::utf32to8(units.begin(), units.end(), std::back_inserter(text));
    } catch (const utf8::exception&) {
        throw error_after(lines_ + lines_in(text.substr(before)), encoding(), "a broken character");
    }
    lines_ += lines_in(text.substr(before));
}

void TextDecoder::finish() const {
    if (!held_.empty()) throw error_after(lines_, encoding(), "part of a character");
}

std::string decoded_text(std::string bytes) {
    if (TextDecoder decoder{bytes}; decoder.unit_bytes() > 1) {
        decoder.append(std::exchange(bytes, {}), bytes);
        decoder.finish();
    }
    // A tool that adds a mark does not always look for one.
    std::string_view text = bytes;
    while (text.starts_with("\uFEFF")) text.remove_prefix(3);
    bytes.erase(0, bytes.size() - text.size());
    unify_line_ends(bytes);

    text = bytes;
    // Programs in C may write the NUL that ends their string.
    if (const auto nul = text.find('\0'); text.find_first_not_of('\0', nul) != text.npos)
        throw error_after(
            lines_in(text.substr(0, nul)), "UTF-8",
            "a NUL byte, as a binary file has, or UTF-32 or UTF-16 without a byte-order mark");
    if (const auto good = utf8_prefix(text); good.size() < text.size())
        throw error_after(
            lines_in(good), "UTF-8",
            fmt::format("the byte {:#x}", static_cast<unsigned char>(text[good.size()])));
    return bytes;
}

std::string_view utf8_prefix(std::string_view bytes) {
    return {bytes.begin(), utf8::find_invalid(bytes.begin(), bytes.end())};
}

}  // namespace spectrad
