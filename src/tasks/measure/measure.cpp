#include "tasks/measure/measure.h"

#include <bit>

#include "formats/recordings/describe.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/recording_run.h"

namespace spectrad::measure {
namespace {

/// For a resolution bandwidth of 0.25 to 0.5% of the band, which widens even a signal that fills a
/// tenth of it by little. A short recording gets a coarser one, since its ends count for less.
std::uint32_t size_for(const Request& request, const analyze::RecordingRun& run) {
    const double rbw_bins = noise_bandwidth_bins(request.pipeline.fft.window, 1024);
    double size = 400 * rbw_bins * run.sample_rate_hz() / request.question.width_hz;
    if (const auto length_s = run.length_s()) {
        const double samples = *length_s * run.sample_rate_hz();
        size = std::min({size, std::max(samples / 8, size / 8), samples / 2});
    }
    return std::bit_floor(
        static_cast<std::uint32_t>(std::clamp<double>(size, smallest_fft_size, largest_fft_size)));
}

Outcome measure_recording(const Request& request) {
    auto input = open_recording(request.input);
    const auto kind = kind_of(request, input);
    if (kind == analyze::InputKind::history)
        throw input.refusal(
            "is a history, of which 'spectrad analyze --series' gives a band's power");
    if (kind != analyze::InputKind::recording)
        throw input.refusal("is not a recording; a log or a table does not tell its resolution");
    analyze::RecordingRun run{request, input};
    auto settings = request.pipeline;
    if (!request.size_given) settings.fft.size = size_for(request, run);
    run.prepare(std::move(settings));

    Suitability suitability;
    const auto suits = [&](const Axis& axis) { return suitability.admits(request.question, axis); };
    BandAverage average;
    const auto take = [&](const Spectra& spectra) {
        if (suits(spectra.ranges.front().axis)) average.add(spectra);
    };
    const auto tunings = std::ranges::count_if(run.axes(), suits);
    if (tunings > 1)
        throw input.refusal(
            "has the band in several tunings; choose one with '--start' and '--end'");
    if (const int status = tunings > 0 ? run.run(take) : 0) return {status};
    if (!average.empty()) return {0, figures_of(request.question, average)};
    if (tunings > 0) throw input.refusal("is not tuned to the band for a whole frame of '--size'");
    throw InputError{fmt::format(
        "the spectra of {} {}{}", input.name(), suitability.problem(),
        run.facts().center_hz ? "" : "; it does not tell its centre, which '--center' gives")};
}

}  // namespace

Outcome run(const Request& request) try {
    const auto& question = request.question;
    if (question.spacing_hz && *question.spacing_hz < question.width_hz)
        throw InputError{"'--spacing' is less than the band's width, so the channels overlap"};
    // Offsets that were meant as kHz would test nothing but the signal's middle.
    if (const auto& mask = question.mask;
        mask && std::max(-mask->lowest_hz(), mask->highest_hz()) < question.width_hz / 20)
        throw InputError{fmt::format(
            "the mask reaches only from {}; offsets are in Hz unless they or their column have a "
            "unit",
            in_words(FrequencyRange{mask->lowest_hz(), mask->highest_hz()}))};
    return request.is_live() ? listen(request) : measure_recording(request);
} catch (const InputError& error) {
    throw InputError{analyze::naming_flags(error.what())};
}

}  // namespace spectrad::measure
