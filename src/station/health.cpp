#include "station/health.h"

#include <fmt/format.h>

#include "core/text.h"

namespace spectrad {

namespace {

std::optional<std::string> state_problem(const Status& status) {
    if (status.stalled) return "stalled";
    if (status.state != State::failed && status.state != State::waiting_for_source)
        return std::nullopt;
    return fmt::format("{}: {}", name_of(status.state), printable(status.reason.value_or("")));
}

std::vector<std::string> data_problems(const Status& status) {
    std::vector<std::string> problems;
    // A stall starves the pipeline too, and the source would get the blame.
    if (status.data_problem && !status.stalled) problems.push_back(printable(*status.data_problem));
    for (const auto& output : status.outputs)
        if (output.problem)
            problems.push_back(fmt::format("{} {}: {}", output.kind, printable(output.label.value),
                                           printable(*output.problem)));
    return problems;
}

}  // namespace

std::optional<std::string> problem_of(const Status& status) {
    auto problems = data_problems(status);
    if (auto problem = state_problem(status))
        problems.insert(problems.begin(), std::move(*problem));
    if (problems.empty()) return std::nullopt;
    return fmt::format("{}", fmt::join(problems, ", "));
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
