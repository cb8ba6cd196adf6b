#include "tasks/calibrate/calibrate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/readers.h"
#include "core/text.h"
#include "core/units.h"
#include "service/process_exit.h"
#include "station/preparation.h"
#include "tasks/calibrate/measurements.h"
#include "views/pictures/output_file.h"
#include "views/progress.h"

namespace spectrad::calibrate {
namespace {

namespace fs = std::filesystem;
using config::CalibrationFile;
using config::PipelineConfig;

constexpr std::uint64_t stretches_wanted = 9;

class Collector final : public Sink {
public:
    explicit Collector(Hearing& hearing) : hearing_{hearing} {}

    Delivery publish(const SharedSpectra& spectra) override {
        const auto& spectrum = spectra->ranges.front();
        if (hearing_.stretches.empty()) hearing_.axis = spectrum.axis;
        if (spectrum.axis != hearing_.axis)
            throw InputError{"the source changed its tuning during the measurement"};
        // A stretch that a gap or the stop cut short is too noisy to count like the others.
        most_frames_ = std::max(most_frames_, spectra->frames);
        if (2 * spectra->frames < most_frames_) return Delivery::done;
        hearing_.stretches.push_back(spectrum.traces.front());
        hearing_.frames += spectra->frames;
        return Delivery::done;
    }

private:
    Hearing& hearing_;
    std::uint64_t most_frames_ = 0;
};

/// Why it will never hear enough.
std::optional<std::string> obstacle_in(const Status& now) {
    if (now.data_problem && now.spectra_withheld > 0) return now.data_problem;
    if (now.outages > 0) return now.reason.value_or("the source was lost");
    return std::nullopt;
}

/// Runs the pipeline's source with its `fft` for about that long. It neither sweeps nor calibrates.
/// Throws if the source cannot be had, or is lost.
Hearing listen_to(PipelineConfig config, const CpuSettings& cpu, double duration_s) {
    auto& settings = config.settings;
    settings = {.name = settings.name,
                .conditioning = settings.conditioning,
                .fft = settings.fft,
                .spectrum = {.interval_s = duration_s / stretches_wanted}};
    config.calibration_problem.reset();
    config.outputs.clear();
    auto prepared = prepare_one(config, cpu);

    Hearing hearing;
    Station station{settings, std::move(prepared.source)};
    const auto analysis = station.add(settings, engine_maker({.backend = Backend::cpu, .cpu = cpu}),
                                      {std::make_shared<Collector>(hearing)});
    std::optional<std::string> outage;
    std::optional<Progress> progress{std::in_place};
    const auto watch = [&] {
        if (!progress) return;
        const auto now = analysis->status();
        outage = obstacle_in(now);
        if (outage || now.spectra >= stretches_wanted) {
            progress.reset();
            station.stop();
        } else if (now.spectra > 0) {
            progress->show("listening", static_cast<double>(now.spectra) / stretches_wanted);
        }
    };
    const int status = station.run(watch, std::chrono::milliseconds{20});
    if (!analysis->ending()) {
        log::error("a call to the radio's driver has not returned");
        exit_now(1);
    }

    const auto last = analysis->status();
    const auto failure = "nothing was measured: " +
                         outage.value_or(last.reason.value_or("the source gave no usable samples"));
    if (status == 2) throw InputError{failure};
    if (outage || status != 0 || hearing.stretches.empty()) throw std::runtime_error{failure};
    hearing.clipped_fraction = last.clipped_fraction;
    return hearing;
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

}  // namespace

std::string run(const Request& request) {
    const auto& path = request.output;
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
    return fmt::format("{}\n{} has {} baseline(s) and {} level(s)\n", result,
                       printable(path.string()), file.baselines.size(), file.entries.size());
}

}  // namespace spectrad::calibrate
