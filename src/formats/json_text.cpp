#include "formats/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "core/text.h"
#include "formats/recordings/bytes.h"

namespace spectrad {
namespace {

constexpr std::string_view spaces = " \t\r\n";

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

std::string_view likely_cause(std::string_view text, std::size_t length) {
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
    if (last == '/' || last == '#') return "a comment is not JSON; remove it";
    if (last == '`') return "a Markdown fence is not JSON; remove the lines with backticks";
    const auto rest = text.substr(length - 1);
    if (last == '\'' || rest.starts_with("\u201c") || rest.starts_with("\u201d"))
        return "JSON needs plain double quotes";
    return {};
}

}  // namespace

nlohmann::ordered_json parse_json(std::string_view text, int deepest) {
    using Json = nlohmann::ordered_json;
    const auto shallow = [deepest](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest) throw InputError{"is nested too deeply"};
        return true;
    };
    try {
        return Json::parse(text, shallow);
    } catch (const Json::parse_error& error) {
        throw InputError{"is not whole JSON " + json_error_words(text, error.byte, error.what())};
    } catch (const Json::out_of_range&) {
        throw InputError{"has a number that is out of range"};
    }
}

std::string with_non_numbers_quoted(std::string text) {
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

std::string json_error_words(std::string_view text, std::size_t length,
                             std::string_view complaint) {
    auto cause = likely_cause(text, length);
    if (cause.empty()) {
        // The library's words, without its own position and its copy of the text.
        cause = complaint;
        const auto dash = cause.find(" - ");
        cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(' ') + 1);
        cause = cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 120));
    }
    const auto read = text.substr(0, length > 0 ? length - 1 : 0);
    return fmt::format("at line {}: {}", 1 + std::ranges::count(read, '\n'), printable(cause));
}

}  // namespace spectrad
