#include "formats/status_problems.h"

#include <fmt/format.h>

#include "core/text.h"

namespace spectrad {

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

std::optional<std::string> problem_of(const Status& status) {
    auto problems = data_problems(status);
    if (auto problem = state_problem(status))
        problems.insert(problems.begin(), std::move(*problem));
    if (problems.empty()) return std::nullopt;
    return fmt::format("{}", fmt::join(problems, ", "));
}

}  // namespace spectrad
