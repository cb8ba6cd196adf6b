#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/calibrate/measurements.h"
#include "cli/config_arguments.h"
#include "cli/standard_output.h"
#include "config/calibration_config.h"
#include "core/text.h"
#include "core/units.h"
#include "views/pictures/output_file.h"

namespace spectrad::cli {
namespace {

namespace fs = std::filesystem;
using config::CalibrationFile;
using config::PipelineConfig;

struct Arguments {
    ConfigArguments config;
    std::string what, pipeline, output, frequency, level, duration;
};

struct Request {
    PipelineConfig pipeline;
    CpuSettings cpu;
    GainKey gain_db;
    std::optional<double> frequency_hz, level_dbm, duration_s;
};

std::optional<double> quantity_in(std::string_view flag, std::string_view text, Quantity kind,
                                  double least, double most) {
    if (text.empty()) return std::nullopt;
    try {
        const double value = parse_quantity(text, kind);
        if (value >= least && value <= most) return value;
        throw InputError{fmt::format("it must be from {:g} to {:g}", least, most)};
    } catch (const InputError& cause) {
        throw InputError{fmt::format("{}: {}", flag, cause.what())};
    }
}

std::optional<double> level_in(std::string_view text) {
    text = trimmed(text);
    if (lower_case(text).ends_with("dbm")) text.remove_suffix(3);
    return quantity_in("--level", trimmed(text), Quantity::number, -200, 60);
}

const PipelineConfig& pipeline_named(const config::Config& config, const std::string& name) {
    if (name.empty() && config.pipelines.size() == 1) return config.pipelines.front();
    std::vector<std::string_view> names;
    for (const auto& pipeline : config.pipelines) {
        if (pipeline.settings.name == name) return pipeline;
        names.push_back(pipeline.settings.name);
    }
    throw InputError{fmt::format("--pipeline must be one of {}", fmt::join(names, ", "))};
}

Request request_in(const Arguments& given) {
    if (given.what != "baseline" && given.what != "tone")
        throw InputError{"calibrate measures a 'baseline' or a 'tone', not " +
                         config::in_quotes(given.what)};
    const auto config = config::load(given.config.file, given.config.overrides);
    const auto& pipeline = pipeline_named(config, given.pipeline);
    Request request{
        pipeline,
        config.compute.cpu,
        pipeline.source_origin.blamed_for([&] { return pipeline.source.options->fixed_gain().db; }),
        quantity_in("--frequency", given.frequency, Quantity::frequency, -1e13, 1e13),
        level_in(given.level),
        quantity_in("--duration", given.duration, Quantity::duration, 0.01, 3600)};
    if (given.what == "tone" && !(request.frequency_hz && request.level_dbm))
        throw InputError{"give the tone's --frequency and its --level in dBm"};
    if (given.what == "baseline" && request.level_dbm)
        throw InputError{"--level is only for a tone"};
    return request;
}

bool is_radio(const PipelineConfig& pipeline) { return pipeline.source.options->is_radio(); }

void tune(PipelineConfig& pipeline, double antenna_hz) {
    pipeline.source.tuning.center_hz =
        std::round(pipeline.settings.conditioning.radio_hz(antenna_hz));
}

void take_rate(CalibrationFile& file, const Axis& axis) {
    if (file.sample_rate_hz > 0)
        Calibration{.sample_rate_hz = file.sample_rate_hz}.require_rate(axis.sample_rate_hz);
    file.sample_rate_hz = axis.sample_rate_hz;
}

std::string at_gain(GainKey gain_db) {
    return gain_db ? fmt::format(" at a gain of {:g} dB", *gain_db) : "";
}

std::string add_baseline(Request request, CalibrationFile& file) {
    auto& pipeline = request.pipeline;
    if (request.frequency_hz && !is_radio(pipeline))
        throw InputError{"--frequency is for a radio; this source is measured where it is"};
    if (request.frequency_hz)
        tune(pipeline, *request.frequency_hz);
    else if (const auto& sweep = pipeline.settings.sweep)
        tune(pipeline, (sweep->ranges.front().start_hz + sweep->ranges.front().stop_hz) / 2);
    pipeline.settings.fft = baseline_fft;
    const auto hearing = listen_to(pipeline, request.cpu, request.duration_s.value_or(10));
    const Baseline baseline{request.gain_db, passband_in(hearing)};

    take_rate(file, hearing.axis);
    std::erase_if(file.baselines,
                  [&](const auto& old) { return same_gain(old.gain_db, request.gain_db); });
    file.baselines.push_back(baseline);
    return fmt::format("baseline{}: {:+.2f} dB and {:+.2f} dB at the edges of the middle 75%",
                       at_gain(request.gain_db), baseline.at(-0.375), baseline.at(0.375));
}

/// A pipeline that hears the tone where it is stays there, so that the entry is exact for it.
void tune_for_tone(PipelineConfig& pipeline, double tone_hz) {
    const auto& tuning = pipeline.source.tuning;
    const double radio_hz = pipeline.settings.conditioning.radio_hz(tone_hz);
    if (!is_radio(pipeline) || !tuning.sample_rate_hz) return;
    if (!tuning.center_hz ||
        !is_measurable((radio_hz - *tuning.center_hz) / *tuning.sample_rate_hz))
        tune(pipeline, tone_hz - *tuning.sample_rate_hz / 8);
}

std::string add_tone(Request request, double frequency_hz, double level_dbm,
                     CalibrationFile& file) {
    tune_for_tone(request.pipeline, frequency_hz);
    request.pipeline.settings.fft = tone_fft;
    const auto hearing = listen_to(request.pipeline, request.cpu, request.duration_s.value_or(2));
    const auto tone = tone_in(hearing, frequency_hz);
    const auto& axis = hearing.axis;
    const LevelEntry entry{frequency_hz, request.gain_db, level_dbm - tone.level_dbfs,
                           (tone.frequency_hz - axis.center_hz) / axis.sample_rate_hz};

    take_rate(file, axis);
    std::erase_if(file.entries, [&](const auto& old) {
        return old.frequency_hz == frequency_hz && same_gain(old.gain_db, request.gain_db);
    });
    file.entries.insert(
        std::ranges::upper_bound(file.entries, frequency_hz, {}, &LevelEntry::frequency_hz), entry);
    return fmt::format(
        "tone of {:g} dBm at {}{}: it reads {:.2f} dBFS, so the offset is {:+.2f} dB", level_dbm,
        format_si(frequency_hz, "Hz"), at_gain(request.gain_db), tone.level_dbfs, entry.offset_db);
}

int calibrate(const Arguments& given) {
    const auto request = request_in(given);
    const auto path =
        given.output.empty() ? request.pipeline.calibration_file : fs::path{given.output};
    if (path.empty() || path == "-")
        throw InputError{"give -o FILE, or name a 'file' under the pipeline's 'calibration'"};

    const auto settings = config::level_settings(request.pipeline);
    std::error_code unknown;
    auto file = fs::exists(path, unknown) ? config::load_calibration(path, settings)
                                          : CalibrationFile{.settings = settings};
    // Before the measurement, so that a folder that cannot be written wastes none.
    report::OutputFile output{path};
    const auto result = request.frequency_hz && request.level_dbm
                            ? add_tone(request, *request.frequency_hz, *request.level_dbm, file)
                            : add_baseline(request, file);
    output.write(config::text_of(file));
    output.finish();
    output.commit();
    print(fmt::format("{}\n{} has {} baseline(s) and {} level(s)\n", result,
                      printable(path.string()), file.baselines.size(), file.entries.size()));
    return 0;
}

}  // namespace

Command calibrate_command() {
    const auto given = std::make_shared<Arguments>();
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
            [given] { return calibrate(*given); }};
}

}  // namespace spectrad::cli
