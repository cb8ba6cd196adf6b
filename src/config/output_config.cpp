#include "config/output_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "config/access_config.h"
#include "config/log_config.h"

namespace spectrad::config {
namespace {

Trace read_trace(const Section& section, const PipelineSettings& settings) {
    const auto named = section.find("trace");
    const auto& traces = settings.spectrum.traces;
    if (!named) return traces.front();
    const auto trace = named->choice_in(trace_names);
    if (std::ranges::count(traces, trace) == 0)
        throw named->error(
            fmt::format("is '{}', which is not among 'spectrum.traces'", name_of(trace)));
    return trace;
}

std::optional<Trace> read_raw_trace(const Section& section, const PipelineSettings& settings) {
    constexpr std::array framings{Named<bool>{"json", false}, Named<bool>{"raw", true}};
    const auto framing = section.find("framing"), named = section.find("trace");
    if (!framing || !framing->choice_in(framings)) {
        if (named)
            throw named->error("is only for 'framing: raw'; other subscribers choose by topic");
        return std::nullopt;
    }
    return read_trace(section, settings);
}

OutputConfig read_zmq_output(const Section& section, const std::filesystem::path& folder,
                             const PipelineSettings& settings) {
    const auto bind = section.find("bind"), connect = section.find("connect");
    if (!bind && !connect) throw section.origin().error("a zmq output needs 'bind' or 'connect'");
    const auto& address = bind ? *bind : *connect;
    const auto& text = address.text();
    const auto role = bind ? EndpointRole::bind : EndpointRole::connect;
    const bool lossless = section.flag("lossless");
    return {{role, address.origin().blamed_for([&] { return checked_endpoint(text, role); }),
             lossless, read_curve(section, role, folder), read_raw_trace(section, settings),
             !section.find("lossless")},
            lossless ? section.require("lossless").origin() : address.origin()};
}

void check_endpoints(const std::vector<PipelineConfig>& pipelines) {
    struct Use {
        const PipelineConfig* pipeline;
        const OutputConfig* output;
    };
    std::map<std::pair<EndpointRole, std::string>, Use> last_use;
    for (const auto& pipeline : pipelines) {
        for (const auto& output : pipeline.outputs) {
            auto& use = last_use[output.settings.endpoint()];
            const auto& address = output.settings.address;
            if (use.pipeline == &pipeline)
                throw output.origin.error(fmt::format("this pipeline names {} twice", address));
            if (use.output && (use.output->settings.lossless || output.settings.lossless))
                throw output.origin.error(fmt::format(
                    "'lossless' needs an endpoint of its own, but {} is shared with pipeline '{}'",
                    address, use.pipeline->settings.name));
            if (use.output && (use.output->settings.raw_trace || output.settings.raw_trace))
                throw output.origin.error(fmt::format(
                    "raw framing needs an endpoint of its own, but {} is shared with pipeline '{}'",
                    address, use.pipeline->settings.name));
            if (use.output && use.output->settings.curve != output.settings.curve)
                throw output.origin.error(
                    fmt::format("{} is shared with pipeline '{}', so 'curve' must be the same",
                                address, use.pipeline->settings.name));
            use = {&pipeline, &output};
        }
    }
}

}  // namespace

std::vector<KeyGroup> output_keys() {
    return {
        {"in an output", {"type"}},
        {"to an output of type 'zmq'",
         {"bind", "connect", "lossless", "curve", "framing", "trace"}},
        {"to an output of type 'csv' or 'jsonl'",
         {"path", "utc", "rotate_every", "rotate_size", "max_size", "sync_every"}},
        {"to an output of type 'csv'", {"trace"}},
    };
}

void read_output(const Value& value, const std::filesystem::path& folder,
                 PipelineConfig& pipeline) {
    // Which keys are allowed depends on the type, but a misspelt `type` is an unknown key.
    constexpr std::array<std::string_view, 3> types{"zmq", "csv", "jsonl"};
    const auto* named = value.node().find("type");
    const auto type = named ? types[Value{*named, "type"}.choice(types)] : "";
    const auto keys = output_keys();
    std::vector groups{keys[0]};
    if (type == "zmq" || !named) groups.push_back(keys[1]);
    if (type != "zmq") groups.push_back(keys[2]);
    if (type == "csv") groups.push_back(keys[3]);
    const Section section{value, groups};
    section.require("type");

    if (type == "zmq") {
        pipeline.outputs.push_back(read_zmq_output(section, folder, pipeline.settings));
    } else if (type == "csv") {
        pipeline.logs.push_back(read_log(section, LogFormat::csv, folder));
        pipeline.logs.back().settings.trace = read_trace(section, pipeline.settings);
    } else {
        pipeline.logs.push_back(read_log(section, LogFormat::jsonl, folder));
    }
}

void check_outputs(const std::vector<PipelineConfig>& pipelines) {
    check_endpoints(pipelines);
    check_logs(pipelines);
}

}  // namespace spectrad::config
