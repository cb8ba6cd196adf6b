#include "sinks/logs/levels.h"

#include <fmt/core.h>

#include "core/digest.h"

namespace spectrad::logs {

LevelWords::LevelWords(const LogSettings& log, std::string_view calibration) {
    if (!calibration.empty()) after_ = fmt::format(" calibration={:016x}", digest_of(calibration));
    if (log.format != LogFormat::csv) return;
    before_ = fmt::format("trace={} ", name_of(log.trace));
    if (log.utc) after_ += " clock=utc";
}

std::string LevelWords::operator()(const LevelScale& scale) const {
    auto words = before_ + "unit=" + scale.unit;
    if (const auto& gain = scale.gain)
        words += gain->automatic ? " gain_db=auto" : fmt::format(" gain_db={:g}", gain->db);
    return words + after_;
}

bool is_plain_dbfs(std::string_view words) {
    const auto has = [words](std::string_view part) { return words.find(part) != words.npos; };
    return (has("unit=dBFS ") || words.ends_with("unit=dBFS")) && !has("calibration=");
}

}  // namespace spectrad::logs
