#include "cli/calibrate/listening.h"

#include <future>

#include "analysis/pipeline.h"
#include "engine/cpu/cpu_engine.h"
#include "station/preparation.h"
#include "views/progress.h"

namespace spectrad::cli {
namespace {

constexpr std::uint64_t stretches_wanted = 9;

class Collector final : public Output {
public:
    explicit Collector(Hearing& hearing) : hearing_{hearing} {}

    Delivery publish(const Spectrum& spectrum) override {
        if (hearing_.stretches.empty()) hearing_.axis = spectrum.axis;
        if (spectrum.axis != hearing_.axis)
            throw InputError{"the source changed its tuning during the measurement"};
        // A stretch that a gap or the stop cut short is too noisy to count like the others.
        most_frames_ = std::max(most_frames_, spectrum.frames);
        if (2 * spectrum.frames < most_frames_) return Delivery::done;
        hearing_.stretches.emplace_back(spectrum.values.begin(), spectrum.values.end());
        hearing_.frames += spectrum.frames;
        return Delivery::done;
    }
    void publish(const Status&) override {}
    void publish(const Event&) override {}

private:
    Hearing& hearing_;
    std::uint64_t most_frames_ = 0;
};

/// Returns once the pipeline has heard enough or has ended, or with the reason why it never will.
std::optional<std::string> await_stretches(Pipeline& pipeline,
                                           const std::future<Pipeline::Ending>& ending) {
    Progress progress;
    while (ending.wait_for(std::chrono::milliseconds{20}) != std::future_status::ready) {
        pipeline.tick();
        const auto now = pipeline.snapshot();
        if (now.data_problem && now.status.spectra_withheld > 0) return now.data_problem;
        if (now.outages > 0) return now.status.reason.value_or("the source was lost");
        if (now.status.spectra >= stretches_wanted) break;
        if (now.status.spectra > 0)
            progress.show("listening", static_cast<double>(now.status.spectra) / stretches_wanted);
    }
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
    std::vector<std::unique_ptr<Output>> outputs;
    outputs.push_back(std::make_unique<Collector>(hearing));
    Pipeline pipeline{
        settings, std::move(prepared.source),
        [&](const Job& job, const std::stop_token&) { return make_cpu_engine(cpu, job); },
        std::move(outputs)};
    auto ending = std::async(std::launch::async, [&] { return pipeline.run(); });
    const auto outage = await_stretches(pipeline, ending);
    pipeline.stop();
    const auto how = ending.get();

    const auto last = pipeline.snapshot().status;
    const auto failure = "nothing was measured: " +
                         outage.value_or(last.reason.value_or("the source gave no usable samples"));
    if (how == Pipeline::Ending::bad_input) throw InputError{failure};
    if (outage || how != Pipeline::Ending::finished || hearing.stretches.empty())
        throw std::runtime_error{failure};
    hearing.clipped_fraction = last.clipped_fraction;
    return hearing;
}

}  // namespace spectrad::cli
