#include "sinks/output.h"

#include <fmt/core.h>

#include <algorithm>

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

Uses uses_at(const Uses& uses, std::string_view place) {
    auto found = uses;
    std::erase_if(found, [&](const Use& use) { return use.output->place() != place; });
    return found;
}

}  // namespace spectrad
