#include "config/yaml_quotes.h"

#include <algorithm>

namespace spectrad::config {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_blank_at(std::string_view text, std::size_t at) {
    return at >= text.size() || text[at] == ' ' || text[at] == '\t' || text[at] == '\n';
}

std::size_t next_of(std::string_view text, std::string_view marks, std::size_t at) {
    return std::min(text.find_first_of(marks, at), text.size());
}

/// Whether a line begins as `key:`, `"key":` or `- ` does.
bool starts_an_entry(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    const auto end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_\"'");
    return line.starts_with("- ") ||
           (end != npos && end > 0 && line[end] == ':' && is_blank_at(line, end + 1));
}

/// A long value may be folded over lines, but none of them looks like the config going on.
std::size_t closing_quote(std::string_view text, std::size_t open) {
    const char quote = text[open];
    for (auto at = open + 1; at < text.size(); ++at) {
        if (text[at] == '\n' && starts_an_entry(text.substr(at + 1))) return npos;
        if (quote == '"' ? text[at] == '\\' : text.substr(at, 2) == "''")
            ++at;
        else if (text[at] == quote)
            return at;
    }
    return npos;
}

/// The last character of the text that a `|` or `>` leads in, where quotes mean nothing.
std::size_t block_end(std::string_view text, std::size_t mark) {
    const auto line = text.rfind('\n', mark) + 1;
    const auto outer = text.find_first_not_of(' ', line) - line;
    auto end = next_of(text, "\n", mark);
    for (std::size_t least = outer + 1, lines = 0; end < text.size();
         end = next_of(text, "\n", end + 1)) {
        const auto first = text.find_first_not_of(' ', end + 1);
        if (is_blank_at(text, first)) continue;
        const auto indent = first - end - 1;
        if (indent < least) break;
        if (lines++ == 0) least = indent;
    }
    return end - 1;
}

}  // namespace

std::optional<BadQuote> find_bad_quote(std::string_view text) {
    bool value_is_due = true;
    std::size_t brackets = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto fault = [&](std::string_view cause) {
            return BadQuote{1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n')),
                            cause};
        };
        const auto is = [&](std::string_view marks) { return marks.find(text[at]) != npos; };
        if (is_blank_at(text, at)) {
            value_is_due = value_is_due || is("\n");
        } else if (is("#") && (at == 0 || is_blank_at(text, at - 1))) {
            at = next_of(text, "\n", at) - 1;
        } else if (is("[{") && (value_is_due || brackets > 0)) {
            ++brackets;
            value_is_due = true;
        } else if (is("]},") && brackets > 0) {
            value_is_due = is(",");
            if (!value_is_due) --brackets;
        } else if (is(":")) {
            value_is_due = is_blank_at(text, at + 1) || (brackets > 0 && text[at - 1] == '"');
        } else if (!value_is_due || (is("-?") && is_blank_at(text, at + 1))) {
            continue;
        } else if (is("&!")) {
            at = next_of(text, " \t\n,]}", at) - 1;
        } else if (is("|>") && brackets == 0) {
            at = block_end(text, at);
        } else if (is("\"'")) {
            const auto close = closing_quote(text, at);
            if (close == npos) return fault("a quote opens here, and is not closed");
            at = close;
            value_is_due = false;
        } else {
            for (const std::string_view curly : {"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"})
                if (text.substr(at).starts_with(curly))
                    return fault("there is a curly quote; YAML needs a plain one");
            value_is_due = false;
        }
    }
    return std::nullopt;
}

}  // namespace spectrad::config
