#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/standard_output.h"
#include "config/readers.h"

namespace spectrad::cli {
namespace {

int print_names() {
    const auto names_in = [](const auto& table) {
        std::vector<std::string_view> names;
        names.reserve(table.size());
        for (const auto& row : table) names.push_back(row.name);
        return names;
    };
    nlohmann::json json;
    for (const auto& group : config::key_groups())
        json["keys"].push_back({{"place", group.place}, {"keys", group.keys}});
    json["values"] = {{"window", names_in(window_names)},
                      {"format", names_in(sample_format_names)},
                      {"backend", names_in(backend_names)},
                      {"instruction_set", names_in(instruction_set_names)},
                      {"scale", names_in(scale_names)},
                      {"trace", names_in(trace_names)},
                      {"traces", names_in(trace_names)},
                      {"source.type", names_in(source_kinds())},
                      {"outputs.type", names_in(output_kinds())}};
    print(json.dump() + '\n');
    return 0;
}

}  // namespace

/// Hidden. Shell completion is made from what it prints, and the manual is tested against it.
Command names_command() { return {"names", "", {}, print_names}; }

}  // namespace spectrad::cli
