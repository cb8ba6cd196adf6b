#include "tasks/analyze/level_kind.h"

#include <utility>

#include "core/errors.h"
#include "core/log.h"
#include "core/text.h"

namespace spectrad::analyze {

void LevelKind::add(const logs::LogOrigin& origin) {
    if (&origin == std::exchange(last_, &origin)) return;
    for (const auto* const key : {"unit", "trace"})
        if (const auto words = difference(origin, key))
            throw InputError{
                *words + "; analyze each by itself, or choose a time with '--start' and '--end'"};
    for (const auto* const key : {"gain_db", "calibration"})
        if (const auto words = difference(origin, key); words && !std::exchange(warned_, true))
            log::warning("{}, so their levels may not compare", *words);

    if (!untold_ && origin.fact("unit").empty()) untold_ = &origin;
    const auto told = first_to_tell_.find("unit");
    if (!untold_ || told == first_to_tell_.end()) return;
    const auto unit = told->second->fact("unit");
    if (unit != "dBFS" && !std::exchange(warned_, true))
        log::warning("{} is in {}, and no index tells the unit of {}", told->second->name, unit,
                     untold_->name);
}

std::optional<std::string> LevelKind::difference(const logs::LogOrigin& origin,
                                                 const std::string& key) {
    const auto own = origin.fact(key);
    if (own.empty()) return std::nullopt;
    const auto& first = *first_to_tell_.try_emplace(key, &origin).first->second;
    if (first.fact(key) == own) return std::nullopt;
    return printable(fmt::format("{} has the {} {}, and {} has {}", first.name, key,
                                 first.fact(key), origin.name, own));
}

}  // namespace spectrad::analyze
