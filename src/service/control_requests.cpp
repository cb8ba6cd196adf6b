#include "service/control_requests.h"

#include <fmt/format.h>

#include "analysis/zoom_plan.h"
#include "core/text.h"
#include "formats/json_text.h"

namespace spectrad::requests {

using config::in_quotes;

Json parse_request(std::string_view text) {
    constexpr std::size_t longest_request = 4096;
    if (text.size() > longest_request) throw InputError{"a request has at most 4096 bytes"};
    Json request;
    try {
        request = parse_json(text, 4);
    } catch (const InputError& error) {
        throw InputError{
            fmt::format(R"(the request {}; it is a JSON object, such as {{"command": "status"}})",
                        error.what())};
    }
    if (!request.is_object() || !request.contains("command") || !request["command"].is_string())
        throw InputError{R"(a request is a JSON object, such as {"command": "status"})"};
    if (request.contains("version") && request["version"] != 1)
        throw InputError{"this daemon speaks only version 1"};
    return request;
}

std::string reply_with(bool ok, const Json& fields) {
    Json reply{{"version", 1}, {"ok", ok}};
    for (const auto& field : fields.items()) reply[field.key()] = field.value();
    return reply.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string failure(bool invalid, std::string_view why) {
    return reply_with(false, {{"code", invalid ? "invalid" : "failed"}, {"error", printable(why)}});
}

std::string failure(const std::exception& error) {
    return failure(dynamic_cast<const InputError*>(&error) != nullptr, error.what());
}

void refuse_other_fields(const Json& request, std::vector<std::string_view> known) {
    known.insert(known.end(), {"command", "version"});
    for (const auto& field : request.items())
        if (std::ranges::count(known, field.key()) == 0)
            throw InputError{fmt::format("unknown field {}; this command has {}",
                                         in_quotes(field.key()), fmt::join(known, ", "))};
}

std::shared_ptr<const Runner> runner_named_in(const Json& request,
                                              const Supervisor::Runners& runners) {
    const auto wanted = request.find("pipeline");
    if (runners.empty()) throw std::runtime_error{"no pipeline is running just now"};
    // With one source there is no doubt what is meant.
    const auto owns_source = [](const auto& runner) { return !runner->config.from; };
    if (wanted == request.end() && std::ranges::count_if(runners, owns_source) == 1)
        return *std::ranges::find_if(runners, owns_source);
    if (wanted != request.end() && !wanted->is_string())
        throw InputError{"'pipeline' must be a name"};
    const auto name = request.value("pipeline", "");
    std::vector<std::string_view> names;
    for (const auto& runner : runners) {
        if (runner->identity.pipeline == name) return runner;
        names.push_back(runner->identity.pipeline);
    }
    throw InputError{
        fmt::format("{}; the pipelines are {}",
                    name.empty() ? "say which pipeline" : "there is no pipeline " + in_quotes(name),
                    fmt::join(names, ", "))};
}

std::string reply_to(const Reloader::Outcome& outcome) {
    if (outcome.error) return failure(outcome.config_is_wrong, *outcome.error);
    return reply_with(true, {{"kept", outcome.changes.kept},
                             {"restarted", outcome.changes.restarted},
                             {"started", outcome.changes.started},
                             {"stopped", outcome.changes.stopped}});
}

std::vector<std::string> zooms_left_behind(const Supervisor::Runners& runners,
                                           const std::string& owner) {
    std::vector<std::string> warnings;
    for (const auto& runner : runners) {
        const auto& config = runner->config;
        if (!config.settings.zoom || config.owner() != owner) continue;
        if (const auto problem =
                zoom_problem(config.settings, runner->station->receiver().monitor().state().stream,
                             runner->analysis->status().center_hz))
            warnings.push_back(fmt::format("{} has no spectra while {}; move{} it, or go back",
                                           config.settings.name, *problem,
                                           config.opened_by_page ? " or close" : ""));
    }
    return warnings;
}

}  // namespace spectrad::requests
