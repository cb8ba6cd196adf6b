#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdlib>

#include "core/files.h"
#include "core/text.h"

namespace spectrad::log {
namespace {

/// systemd names the journal's stream, since a child inherits the variable but maybe not the
/// stream.
bool goes_to_journal() {
    static const bool answer = [] {
        const char* const stream = std::getenv("JOURNAL_STREAM");
        const auto id = file_id(STDERR_FILENO);
        return stream && id && stream == fmt::format("{}:{}", id->device, id->inode);
    }();
    return answer;
}

spdlog::logger& logger() {
    // Never destroyed: a thread that was abandoned in a driver may still log during exit.
    static auto* const instance = [] {
        auto* made = new spdlog::logger{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
        made->set_pattern(goes_to_journal() ? "%v" : "%Y-%m-%dT%H:%M:%S.%eZ %l: %v",
                          spdlog::pattern_time_type::utc);
        return made;
    }();
    return *instance;
}

}  // namespace

std::string_view journal_priority(Level level) noexcept {
    constexpr std::array priorities{"<6>", "<4>", "<3>"};
    return goes_to_journal() ? priorities[static_cast<std::size_t>(level)] : "";
}

void write(Level level, std::string_view message) noexcept {
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    const auto line = std::string{journal_priority(level)} + printable(message);
    logger().log(levels[static_cast<std::size_t>(level)], spdlog::string_view_t{line});
}

}  // namespace spectrad::log
