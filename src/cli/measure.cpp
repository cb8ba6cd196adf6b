#include "tasks/measure/measure.h"

#include <fmt/core.h>

#include "cli/curve_arguments.h"
#include "cli/recording_flags.h"
#include "cli/standard_output.h"

namespace spectrad::cli {
namespace {

constexpr int mask_is_broken = 3;

constexpr auto question_flags = std::to_array<Flag>({
    {"--band", "CENTER:WIDTH", "The channel to measure, such as 433.92M:25k (required)"},
    {"--spacing", "HZ", "Also measure the channels this far below and above"},
    {"--mask", "FILE", "A CSV of offset_hz and limit_db; exit status 3 if it is broken"},
});

constexpr auto endpoint_flags = std::to_array<Flag>({
    {"--pipeline", "NAME", "Of an endpoint where several have the band"},
    {"--node", "NAME", "Likewise"},
    {"--timeout", "TIME", "The longest wait for a spectrum (default 10s)"},
});

struct MeasureArguments {
    std::string input;
    bool json = false;
    RecordingFlags flags{"measure"};
    CurveArguments curve;
};

measure::Question question_in(const RecordingFlags& flags) {
    const auto band = flags.find("--band");
    if (!band) throw InputError{"spectrad measure: name the channel, as in --band 433.92M:25k"};
    const auto [center_hz, width_hz] = band_in(*band);
    measure::Question question{center_hz, width_hz};
    if (const auto value = flags.find("--spacing"))
        question.spacing_hz = value->quantity(Quantity::frequency, 1e-3, highest_frequency_hz);
    if (const auto value = flags.find("--mask")) question.mask = read_mask(value->text());
    return question;
}

measure::Request measure_request(const MeasureArguments& given) {
    const auto& flags = given.flags;
    measure::Request request;
    request.input = given.input;
    request.question = question_in(flags);
    flags.read_shared(request);
    const bool live = request.is_live();
    auto stray = live ? "" : flags.any_of(endpoint_flags);
    if (live && !request.recording_flags.empty()) stray = request.recording_flags.front();
    for (const auto* const name : {"--start", "--end"})
        if (live && flags.find(name)) stray = name;
    auto& listening = request.listening;
    if (listening.curve = given.curve.read(); listening.curve && !live) stray = "--secret-key";
    if (!stray.empty())
        throw InputError{
            fmt::format("spectrad measure: '{}' is only for {}", stray,
                        live ? "a recording" : "an endpoint, such as tcp://HOST:5555")};
    if (const auto value = flags.find("--pipeline")) listening.pipeline = value->text();
    if (const auto value = flags.find("--node")) listening.node = value->text();
    if (const auto value = flags.find("--timeout"))
        listening.timeout_s = value->quantity(Quantity::duration, 1e-3, analyze::longest_s);
    return request;
}

int run_measure(const MeasureArguments& given) {
    const auto request = measure_request(given);
    const auto outcome = measure::run(request);
    if (outcome.status != 0) return outcome.status;
    print((given.json ? measure::as_json : measure::as_text)(request.question, outcome));
    return outcome.figures.breaks_mask() ? mask_is_broken : 0;
}

}  // namespace

Command measure_command() {
    const auto given = std::make_shared<MeasureArguments>();
    std::vector<Argument> arguments{
        {.name = "FILE",
         .help = "A recording; - is standard input. Or a daemon's endpoint, by default for 1 s",
         .target = &given->input,
         .required = true},
        {"--json", "Print the figures as JSON", &given->json}};
    given->flags.declare(question_flags, arguments);
    given->flags.declare_shared(measure::default_fft, "to suit the band", arguments);
    given->flags.declare(endpoint_flags, arguments);
    return {"measure", "Measure a channel's power and bandwidth, and hold it against a mask",
            given->curve.declare_after(std::move(arguments)),
            [given] { return run_measure(*given); }};
}

}  // namespace spectrad::cli
