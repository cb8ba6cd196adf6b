#include "sinks/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.h"

namespace spectrad {

void Output::check_sharing(std::string_view, const Neighbour& earlier) const {
    throw origin_.error(fmt::format(
        "{} is already {} of '{}'; {} needs its own 'path'", printable(place_),
        earlier.output ? earlier.output->noun_ : "the source", earlier.pipeline, noun_));
}

Trace OutputContext::trace_in(const config::Section& section) const {
    const auto named = section.find("trace");
    if (!named) return traces.front();
    const auto trace = named->choice_in(trace_names);
    if (std::ranges::count(traces, trace) == 0)
        throw named->error(
            fmt::format("is '{}', which is not among 'spectrum.traces'", name_of(trace)));
    return trace;
}

std::string OutputContext::file_at(const config::Value& value) const {
    const auto& text = value.text();
    if (text.starts_with("~/")) throw value.error("starts with '~', which only a shell expands");
    // Without the disk, which may hang. Links that lead to one file are caught by its lock.
    auto path = std::filesystem::absolute(folder / text).lexically_normal().string();
    if (path.ends_with('/')) throw value.error("must name a file, not a folder");
    return path;
}

std::string advice_on_folders() {
    const char* const folder = std::getenv("STATE_DIRECTORY");
    return folder ? fmt::format("; this service may write in {}", folder) : "";
}

Uses uses_at(const Uses& uses, std::string_view place) {
    auto found = uses;
    std::erase_if(found, [&](const Use& use) { return use.output->place() != place; });
    return found;
}

}  // namespace spectrad
