#include "sinks/logs/settings.h"

#include <fmt/core.h>

#include "core/units.h"

namespace spectrad {
namespace {

std::string period_text(std::int64_t seconds) {
    if (seconds % 3600 == 0) return fmt::format("{} h", seconds / 3600);
    return seconds % 60 == 0 ? fmt::format("{} min", seconds / 60) : fmt::format("{} s", seconds);
}

}  // namespace

std::string LogSettings::description() const {
    auto text = fmt::format("{}, {} of {}", path == "-" ? "standard output" : path, name_of(format),
                            format == LogFormat::csv ? name_of(trace) : "events");
    if (rotate_every_s) text += ", a new file every " + period_text(*rotate_every_s);
    if (rotate_bytes) text += ", files of up to " + format_bytes(*rotate_bytes);
    if (path == "-") return text;
    return text + (most_bytes ? ", keeping " + format_bytes(*most_bytes) : ", keeping everything");
}

}  // namespace spectrad
