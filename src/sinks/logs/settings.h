#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/spectra.h"

namespace spectrad {

enum class LogFormat { csv, jsonl };

inline constexpr std::array<Named<LogFormat>, 2> log_format_names{{
    {"csv", LogFormat::csv},
    {"jsonl", LogFormat::jsonl},
}};

constexpr std::string_view name_of(LogFormat format) { return name_in(log_format_names, format); }

struct LogSettings {
    LogFormat format = LogFormat::csv;
    std::string path;           ///< Absolute, or "-" for standard output.
    Trace trace = Trace::mean;  ///< CSV only.
    bool utc = false;           ///< For stamps, the names of old files and the start of a day.
    std::optional<std::int64_t> rotate_every_s;
    std::optional<std::uint64_t> rotate_bytes;
    std::optional<std::uint64_t> most_bytes;  ///< Of all its files. Comes with `rotate_bytes`.
    double sync_every_s = 30;

    bool operator==(const LogSettings&) const = default;
};

}  // namespace spectrad
