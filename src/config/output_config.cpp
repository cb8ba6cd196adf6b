#include <map>

#include "config/readers.h"

namespace spectrad::config {

const KeyGroup output_keys{"in an output", {"type"}};

void read_output(const Value& value, const std::filesystem::path& folder,
                 PipelineConfig& pipeline) {
    const auto [kind, section] = typed_section(value, output_keys, output_kinds());
    pipeline.outputs.push_back(kind->read(section, {folder, pipeline.settings.spectrum.traces}));
}

void check_outputs(const std::vector<PipelineConfig>& pipelines) {
    std::map<std::string, Output::Neighbour> last_users;
    for (const auto& pipeline : pipelines)
        if (const auto file = pipeline.source.options->recording())
            last_users[std::filesystem::absolute(*file).lexically_normal()] = {
                pipeline.settings.name};
    for (const auto& pipeline : pipelines) {
        for (const auto& output : pipeline.outputs) {
            auto& last = last_users[output->place()];
            if (!last.pipeline.empty()) output->check_sharing(pipeline.settings.name, last);
            last = {pipeline.settings.name, output.get()};
        }
    }
}

}  // namespace spectrad::config
