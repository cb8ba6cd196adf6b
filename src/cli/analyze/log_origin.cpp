#include "cli/analyze/log_origin.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "sources/recordings/calendar.h"

namespace spectrad::cli::analyze {
namespace {

namespace fs = std::filesystem;

/// The "20260304-180052_2" of "survey-20260304-180052_2", or nothing.
std::string tag_in(std::string_view stem) {
    constexpr std::string_view pattern = "-YYYYMMDD-hhmmss";
    const auto last = stem.find_last_not_of("0123456789");
    const auto end = last != stem.npos && stem[last] == '_' ? last : stem.size();
    if (end < pattern.size()) return "";
    const auto start = end - pattern.size();
    return match_time(stem.substr(start, pattern.size()), pattern)
               ? std::string{stem.substr(start + 1)}
               : "";
}

bool starts_with_hex(const fs::path& file, std::string_view hex) {
    std::ifstream bytes{file, std::ios::binary};
    std::string own;
    for (char byte = 0; own.size() < hex.size() && bytes.get(byte);)
        own += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return hex.starts_with(own);
}

}  // namespace

std::string LogOrigin::fact(const std::string& key) const {
    const auto found = facts.find(key);
    return found == facts.end() ? "" : found->second;
}

LogOrigin LogOrigins::of(const fs::path& file) {
    std::error_code error;
    if (!fs::is_regular_file(file, error)) return {.series = file};
    auto path = fs::canonical(file, error);
    if (path.extension() == ".gz") path.replace_extension();
    auto stem = path.stem().native();
    // A log's own name may end in a stamp too.
    const auto tag = index_of(path).exists ? "" : tag_in(stem);
    if (!tag.empty()) stem.resize(stem.size() - tag.size() - 1);

    LogOrigin origin{.series = path.parent_path() / (stem + path.extension().native())};
    const auto& index = index_of(origin.series);
    origin.indexed = index.exists && (!tag.empty() || starts_with_hex(file, index.head_in_hex));
    if (const auto found = index.facts.find(tag); origin.indexed && found != index.facts.end())
        origin.facts = found->second;
    return origin;
}

/// The format is in outputs/logs/file_index.cpp.
const LogOrigins::Index& LogOrigins::index_of(const fs::path& series) {
    const auto [place, is_new] = indexes_.try_emplace(series);
    auto& index = place->second;
    if (!is_new) return index;
    const auto path = series.parent_path() / ("." + series.filename().native() + ".index");
    std::error_code error;
    index.exists = fs::is_regular_file(path, error);
    if (!index.exists) return index;

    std::ifstream lines{path};
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words{line};
        std::string kind, tag;
        words >> kind >> (kind == "current" ? index.head_in_hex : tag);
        if (kind != "current" && kind != "old") continue;
        for (std::string word; words >> word;)
            if (const auto at = word.find('='); at != std::string::npos)
                index.facts[tag][word.substr(0, at)] = word.substr(at + 1);
    }
    return index;
}

}  // namespace spectrad::cli::analyze
