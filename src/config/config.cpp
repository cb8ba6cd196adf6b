#include "config/config.h"

#include <fmt/core.h>
#include <unistd.h>

#include "config/readers.h"
#include "config/tree.h"
#include "config/yaml_reader.h"
#include "core/files.h"
#include "core/text.h"
#include "engine/cpu/cpu_engine.h"

namespace spectrad::config {

const KeyGroup top_keys{"at the top level", {"node", "compute", "pipelines", "control", "http"}};
const KeyGroup compute_keys{"under 'compute'",
                            {"backend", "device", "opencl_library", "threads", "instruction_set"}};

namespace {

constexpr std::size_t largest_file = 1 << 20;

constexpr std::string_view demo_text = R"(pipelines:
  - name: demo
    source: {type: simulated, sample_rate: 2.4M, center_frequency: 100M}
    outputs: [{type: zmq, bind: "tcp://127.0.0.1:5555"}]
http: {listen: "127.0.0.1:8080", optional: true}
)";

std::string host_name() {
    std::array<char, 256> name{};
    return ::gethostname(name.data(), name.size() - 1) == 0 && name[0] ? printable(name.data())
                                                                       : "localhost";
}

std::string read_node_name(const Value& value) {
    const auto& name = value.text();
    if (name.size() > 128) throw value.error("is longer than 128 bytes");
    if (name.find('/') != std::string::npos || printable(name) != name)
        throw value.error(
            "is part of each topic, so it must be UTF-8 with no '/' or control character");
    return name;
}

ComputeSettings read_compute(const Section& section, const std::filesystem::path& folder) {
    ComputeSettings compute;
    if (const auto value = section.find("backend"))
        compute.backend = value->choice_in(backend_names);
    if (const auto value = section.find("device")) compute.device = value->text();
    if (const auto value = section.find("opencl_library")) {
        // A bare name is for the dynamic loader to find.
        const auto& name = value->text();
        compute.opencl_library =
            name.find('/') == std::string::npos ? name : (folder / name).string();
    }
    if (const auto value = section.find("threads"))
        compute.cpu.threads = static_cast<unsigned>(value->quantity(Quantity::count, 1, 256));
    if (const auto value = section.find("instruction_set")) {
        compute.cpu.instruction_set = value->choice_in(instruction_set_names);
        if (compute.cpu.instruction_set != InstructionSet::best &&
            std::ranges::count(available_instruction_sets(), compute.cpu.instruction_set) == 0)
            throw value->error(
                fmt::format("is {}, which this processor lacks", in_quotes(value->text())));
    }
    return compute;
}

Origin start_of(const std::filesystem::path& file) {
    return {std::make_shared<std::string>(printable(file.string())), 1};
}

}  // namespace

Config parse(std::string text, const std::filesystem::path& file, Overrides overrides) {
    auto root = read_yaml(std::move(text), start_of(file));
    if (root.kind == Node::Kind::nothing)
        throw start_of(file).error("the config is empty; it needs at least 'pipelines'");
    if (root.kind != Node::Kind::map)
        throw root.origin.error("this is not a config, which has keys such as 'pipelines:'");
    return interpret(std::move(root), file, overrides);
}

Config interpret(Node root, const std::filesystem::path& file, Overrides overrides) try {
    for (const auto& assignment : overrides) apply_override(root, assignment);

    const Section top{Value{root, "config"}, top_keys};
    Config config;
    const auto node = top.find("node");
    config.node = node ? read_node_name(*node) : host_name();
    if (const auto compute = top.find("compute"))
        config.compute = read_compute({*compute, compute_keys}, file.parent_path());
    config.pipelines = read_pipelines(top.require("pipelines"), file.parent_path());
    if (const auto control = top.find("control"))
        config.control = read_control({*control, control_keys}, file.parent_path());
    if (const auto http = top.find("http"))
        read_http({*http, http_keys}, file.parent_path(), config);
    return config;
} catch (const UnknownKey& error) {
    throw with_advice(error);
}

Config load(const std::filesystem::path& file, Overrides overrides) {
    std::string text;
    try {
        text = read_small_file(file, largest_file, Pipes::awaited);
    } catch (const UnfitFile& error) {
        throw start_of(file).error(fmt::format("the config {}", error.what()));
    } catch (const InputError& error) {
        const std::string_view words = error.what();
        throw InputError{fmt::format("{}: cannot read the config{}", printable(file.string()),
                                     words.substr(words.find(':')))};
    }
    return parse(std::move(text), file, overrides);
}

Config demo(Overrides overrides) { return parse(std::string{demo_text}, "demo", overrides); }

}  // namespace spectrad::config
