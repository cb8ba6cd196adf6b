#pragma once

#include <nlohmann/json.hpp>

#include "service/reloader.h"

/// The requests and replies of the control socket, which the page's commands share. What reads a
/// request throws InputError.
namespace spectrad::requests {

using Json = nlohmann::ordered_json;

/// An object with a `command`.
Json parse_request(std::string_view text);
/// A field that is misspelt must not be passed over, as if the radio had been told.
void refuse_other_fields(const Json& request, std::vector<std::string_view> known);
std::shared_ptr<const Runner> runner_named_in(const Json& request,
                                              const Supervisor::Runners& runners);

std::string reply_with(bool ok, const Json& fields);
std::string failure(bool invalid, std::string_view why);
std::string failure(const std::exception& error);
std::string reply_to(const Reloader::Outcome& outcome);

/// A warning for each zoom on the source of the pipeline `owner` that is outside its band.
std::vector<std::string> zooms_left_behind(const Supervisor::Runners& runners,
                                           const std::string& owner);

}  // namespace spectrad::requests
