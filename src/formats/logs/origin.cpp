#include "formats/logs/origin.h"

#include <fstream>

#include "core/log.h"
#include "formats/recordings/calendar.h"

namespace spectrad::logs {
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

bool is_current(const fs::path& file, const FileIndex::Current& current) {
    std::string start(current.head.size(), '\0');
    std::ifstream{file, std::ios::binary}.read(start.data(), std::ssize(start));
    return current.matches(start);
}

}  // namespace

LogOrigin LogOrigins::of(const fs::path& file) {
    std::error_code error;
    if (!fs::is_regular_file(file, error)) return {.series = file};
    auto path = fs::canonical(file, error);
    if (path.extension() == ".gz") path.replace_extension();
    auto stem = path.stem().native();
    // A log's own name may end in a stamp too.
    const auto tag = index_of(path) ? "" : tag_in(stem);
    if (!tag.empty()) stem.resize(stem.size() - tag.size() - 1);

    LogOrigin origin{.series = path.parent_path() / (stem + path.extension().native())};
    const auto& index = index_of(origin.series);
    origin.indexed = index && (!tag.empty() || is_current(file, *index->current()));
    if (origin.indexed)
        origin.levels = tag.empty() ? index->current()->levels : index->levels_of(tag);
    return origin;
}

const std::optional<FileIndex>& LogOrigins::index_of(const fs::path& series) {
    const auto [place, is_new] = indexes_.try_emplace(series);
    if (!is_new) return place->second;
    try {
        if (FileIndex index{series}; index.current()) place->second = std::move(index);
    } catch (const std::system_error& error) {
        log::warning("the index of {} is left out: {}", series.native(), error.what());
    }
    return place->second;
}

}  // namespace spectrad::logs
