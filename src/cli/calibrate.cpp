#include "tasks/calibrate/calibrate.h"

#include <fmt/format.h>

#include "cli/config_arguments.h"
#include "cli/quantity_flag.h"
#include "cli/standard_output.h"
#include "core/text.h"

namespace spectrad::cli {
namespace {

struct CalibrateArguments {
    ConfigArguments config;
    std::string what, pipeline, output, frequency, level, duration;
};

std::optional<double> quantity_in(std::string_view flag, std::string_view text, Quantity kind,
                                  double least, double most) {
    if (text.empty()) return std::nullopt;
    return quantity_of(flag, text, kind, least, most);
}

std::optional<double> level_in(std::string_view text) {
    text = trimmed(text);
    if (lower_case(text).ends_with("dbm")) text.remove_suffix(3);
    return quantity_in("--level", trimmed(text), Quantity::number, -200, 60);
}

const config::PipelineConfig& pipeline_named(const config::Config& config,
                                             const std::string& name) {
    if (name.empty() && config.pipelines.size() == 1) return config.pipelines.front();
    std::vector<std::string_view> names;
    for (const auto& pipeline : config.pipelines) {
        if (pipeline.settings.name == name) return pipeline;
        names.push_back(pipeline.settings.name);
    }
    throw InputError{fmt::format("--pipeline must be one of {}", fmt::join(names, ", "))};
}

calibrate::Request request_in(const CalibrateArguments& given) {
    if (given.what != "baseline" && given.what != "tone")
        throw InputError{"calibrate measures a 'baseline' or a 'tone', not " +
                         config::in_quotes(given.what)};
    const auto config = config::load(given.config.file, given.config.overrides);
    const auto& pipeline = pipeline_named(config, given.pipeline);
    calibrate::Request request{
        pipeline,
        config.compute.cpu,
        pipeline.source_origin.blamed_for([&] { return pipeline.source.options->fixed_gain().db; }),
        quantity_in("--frequency", given.frequency, Quantity::frequency, -1e13, 1e13),
        level_in(given.level),
        quantity_in("--duration", given.duration, Quantity::duration, 0.01, 3600)};
    request.pipeline.settings.zoom.reset();  // A calibration is of the source's whole band.
    if (given.what == "tone" && !(request.frequency_hz && request.level_dbm))
        throw InputError{"give the tone's --frequency and its --level in dBm"};
    if (given.what == "baseline" && request.level_dbm)
        throw InputError{"--level is only for a tone"};
    request.output = given.output.empty() ? pipeline.calibration_file.native() : given.output;
    if (request.output.empty() || request.output == "-")
        throw InputError{"give -o FILE, or name a 'file' under the pipeline's 'calibration'"};
    return request;
}

}  // namespace

Command calibrate_command() {
    const auto given = std::make_shared<CalibrateArguments>();
    std::vector<Argument> arguments{
        {"WHAT", "baseline: the passband, from noise. tone: dBm, from a tone of known level",
         &given->what, "", true}};
    for (auto& argument : given->config.declare("A YAML file with the radio's settings", true))
        arguments.push_back(std::move(argument));
    arguments.insert(
        arguments.end(),
        {{"--pipeline", "Which of the config's, if it has several", &given->pipeline, "NAME"},
         {"-o,--output", "The file to make or add to; default: the pipeline's calibration file",
          &given->output, "FILE"},
         {"--frequency", "The tone's, or where to listen for noise", &given->frequency, "HZ"},
         {"--level", "The tone's level at the antenna socket", &given->level, "DBM"},
         {"--duration", "How long to listen; default: 10s for noise, 2s for a tone",
          &given->duration, "TIME"}});
    return {"calibrate", "Measure a radio's passband, or its levels in dBm", std::move(arguments),
            [given] {
                print(calibrate::run(request_in(*given)));
                return 0;
            }};
}

}  // namespace spectrad::cli
