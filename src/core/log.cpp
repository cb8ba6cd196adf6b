#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/text.h"

namespace spectrad::log {
namespace {

spdlog::logger& logger() {
    // Never destroyed: a thread that was abandoned in a driver may still log during exit.
    static auto* const instance = [] {
        auto* made = new spdlog::logger{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
        made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
        return made;
    }();
    return *instance;
}

}  // namespace

void write(Level level, std::string_view message) noexcept {
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    const auto line = printable(message);
    logger().log(levels[static_cast<std::size_t>(level)], spdlog::string_view_t{line});
}

}  // namespace spectrad::log
