#include "formats/logs/levels.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/digest.h"

namespace spectrad::logs {

std::string LevelWords::operator()(std::string_view unit, const std::optional<Gain>& gain) const {
    auto words = trace ? fmt::format("trace={} unit=", name_of(*trace)) : "unit=";
    words += unit;
    if (gain) words += gain->automatic ? " gain_db=auto" : fmt::format(" gain_db={:g}", gain->db);
    if (!calibration.empty()) words += fmt::format(" calibration={:016x}", digest_of(calibration));
    return utc ? words + " clock=utc" : words;
}

std::string_view fact_in(std::string_view words, std::string_view key) {
    while (!words.empty()) {
        const auto word = words.substr(0, words.find(' '));
        if (word.starts_with(key) && word.find('=') == key.size())
            return word.substr(key.size() + 1);
        words.remove_prefix(std::min(word.size() + 1, words.size()));
    }
    return {};
}

}  // namespace spectrad::logs
