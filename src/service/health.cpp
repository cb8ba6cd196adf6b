#include "service/health.h"

#include <fmt/core.h>

#include "core/text.h"

namespace spectrad {

std::optional<std::string> problem_of(const Snapshot& snapshot) {
    const auto& status = snapshot.status;
    if (snapshot.stalled) return "stalled";
    if (status.state != State::failed && status.state != State::waiting_for_source)
        return std::nullopt;
    return fmt::format("{}: {}", name_of(status.state), printable(status.reason.value_or("")));
}

std::string status_line(const DaemonReport& report) {
    std::string line;
    for (const auto& [identity, snapshot] : report.pipelines) {
        const auto& status = snapshot.status;
        line += fmt::format("{}{}: ", line.empty() ? "" : "; ", identity.pipeline);
        if (!snapshot.has_engine && status.state != State::failed)
            line += "starting";
        else if (const auto problem = problem_of(snapshot))
            line += *problem;
        else
            line += fmt::format("{} on {}", name_of(status.state), status.backend);
        if (status.samples_lost > 0) line += fmt::format(", {} samples lost", status.samples_lost);
        for (const auto& log : status.logs)
            if (log.problem)
                line += fmt::format(", log {}: {}", printable(log.path), printable(*log.problem));
    }
    if (report.reload_error)
        line = fmt::format("reload refused: {}; {}", *report.reload_error, line);

    // systemd drops a message of more than 4096 bytes.
    constexpr std::size_t longest = 900;
    return line.size() > longest ? line.substr(0, longest) + "..." : line;
}

}  // namespace spectrad
