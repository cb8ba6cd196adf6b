#include "station/health.h"

#include <fmt/format.h>

#include <algorithm>

namespace spectrad {

std::optional<std::string> DaemonReport::health_problem(const PipelineReport& pipeline) const {
    const auto& [identity, status] = pipeline;
    const bool may_wait = std::ranges::count(page_zooms, identity.pipeline) > 0;
    if (may_wait && status.state == State::waiting_for_source && !status.stalled)
        return std::nullopt;
    return problem_of(status);
}

std::string status_line(const DaemonReport& report) {
    std::string line;
    for (const auto& [identity, status] : report.pipelines) {
        line += fmt::format("{}{}: ", line.empty() ? "" : "; ", identity.pipeline);
        if (!status.has_engine && status.state != State::failed)
            line += "starting";
        else if (const auto problem = state_problem(status))
            line += *problem;
        else
            line += fmt::format("{} on {}", name_of(status.state), status.backend);
        if (status.samples_lost > 0) line += fmt::format(", {} samples lost", status.samples_lost);
        for (const auto& problem : data_problems(status)) line += ", " + problem;
    }
    if (report.reload_error)
        line = fmt::format("reload refused: {}; {}", *report.reload_error, line);

    // systemd drops a message of more than 4096 bytes.
    constexpr std::size_t longest = 900;
    return line.size() > longest ? line.substr(0, longest) + "..." : line;
}

}  // namespace spectrad
