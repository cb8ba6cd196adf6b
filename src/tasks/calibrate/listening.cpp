#include "tasks/calibrate/listening.h"

#include "service/process_exit.h"
#include "station/preparation.h"
#include "views/progress.h"

namespace spectrad::calibrate {
namespace {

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

}  // namespace

Hearing listen_to(config::PipelineConfig config, const CpuSettings& cpu, double duration_s) {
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

}  // namespace spectrad::calibrate
