#include "core/text.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <system_error>
#include <utility>
#include <vector>

namespace spectrad {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                   cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost.back().back();
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string lower{text};
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return lower;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string printable(std::string_view text) {
    std::string safe;
    const auto* const end = text.data() + text.size();
    for (const auto* at = text.data(); at != end;) {
        const auto* next = at;
        const bool whole = utf8::find_invalid(at, at + std::min<std::ptrdiff_t>(end - at, 4)) != at;
        const auto code = whole ? utf8::unchecked::next(next) : 0;
        if (code < 0x20 || (code >= 0x7f && code < 0xa0))
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
        else
            safe.append(std::exchange(at, next), next);
    }
    return safe;
}

std::optional<std::string_view> closest_spelling(std::string_view word,
                                                 std::span<const std::string_view> known) {
    constexpr std::size_t most_edits = 2;
    std::optional<std::string_view> closest;
    std::size_t least = most_edits + 1;
    for (const auto candidate : known) {
        if (word.size() > candidate.size() + most_edits) continue;
        const auto distance = edit_distance(lower_case(word), lower_case(candidate));
        if (distance < least) {
            least = distance;
            closest = candidate;
        }
    }
    return closest;
}

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

}  // namespace spectrad
