#include <fmt/core.h>

#include "formats/recordings/describe.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/series.h"

namespace spectrad::analyze {
namespace {

/// Nothing that was asked for may go unheeded.
void require_fit(const Request& request, const Input& input, InputKind kind,
                 const Reference& reference) {
    constexpr std::array kinds{"a recording", "a log of finished spectra", "a log of events",
                               "a history"};
    const auto refuse = [&](std::string_view flag, std::string_view use) {
        throw input.refusal(fmt::format("is {}, and '{}' is for {}",
                                        kinds[static_cast<std::size_t>(kind)], flag, use));
    };
    if (kind != InputKind::log && request.date_order && !reference.is_log())
        throw input.refusal(fmt::format("is not a log{}, and '--date-order' is for logs",
                                        kind == InputKind::events ? " of spectra" : ""));
    if (kind == InputKind::recording) {
        if (request.files.size() > 1)
            throw input.refusal("is not a log, and only logs can be drawn several at a time");
        if (request.trace == Trace::min) refuse("--trace min", "a history");
        return;
    }
    if (!request.waterfalls.empty()) refuse("--waterfall", "recordings");
    if (kind == InputKind::log && request.wants_signals())
        refuse(request.signals.empty() ? "--emitters" : "--signals",
               "recordings, jsonl logs and histories; 'spectrad report' lists its busiest signals");
    if (kind == InputKind::events && (request.wants_spectra() || !request.series.empty()))
        refuse(request.wants_spectra() ? "-o" : "--series", "spectra; try '--signals'");
    if (!request.detect_flag.empty()) refuse(request.detect_flag, "recordings");
    const bool series = !request.series.empty();
    for (const auto flag : request.recording_flags) {
        const bool heeded =
            (flag == "--trace" && kind == InputKind::history) || (flag == "--interval" && series) ||
            ((flag == "--window" || flag == "--beta") && series && kind == InputKind::log);
        if (!heeded && !reference.is_recording()) refuse(flag, "recordings");
    }
}

int analyze_archive(const Request& request, Input& input, InputKind kind, Reference& reference,
                    Results& results) {
    const int reads = results.wants_picture() + !request.series.empty();
    const auto archive = kind == InputKind::log ? open_logs(request, input, results, reads)
                                                : open_history(request, input);
    if (const int status = reference.read(request, results)) return status;
    const auto overview = archive->survey(reference, {});
    const auto& figure = overview.figure;
    reference.require_unit(figure.unit);
    reference.require_all_matched();

    if (!request.series.empty()) {
        Series series{request, results, figure.unit, overview.covered(), figure.time.seconds};
        if (request.has_flag("--interval")) series.join_to(request.pipeline.spectrum.interval_s);
        archive->read(series.resolution_s(), Trace::mean,
                      [&](const Scan& scan) { series.add(scan); });
        series.finish(figure);
    }
    results.write_spectrum(overview.overall, kind == InputKind::log ? "dB" : figure.unit,
                           kind == InputKind::history && overview.overall.has_overlaps());
    if (!results.wants_picture()) return 0;
    ArchivePicture picture{overview, results.frequency_scale(overview.covered()),
                           results.layout().waterfall.height};
    archive->read(picture.line_s(), request.trace.value_or(Trace::max),
                  [&](const Scan& scan) { picture.add(scan, reference); });
    results.write_picture(figure, overview.overall, picture.finish());
    return 0;
}

int analyze_input(const Request& request, Input& input, InputKind kind, Reference& reference,
                  Results& results) {
    if (kind == InputKind::recording) return analyze_recording(request, input, reference, results);
    if (kind == InputKind::events) list_logged_signals(request, input, results);
    if (kind == InputKind::history && request.wants_signals())
        list_history_signals(request, input, results);
    if (!request.wants_spectra() && request.series.empty()) return 0;
    return analyze_archive(request, input, kind, reference, results);
}

}  // namespace

int run(const Request& request) {
    auto input = open_recording(request.files.front());
    Results results{request};
    Reference reference{request};
    const auto kind = kind_of(request, input);
    require_fit(request, input, kind, reference);
    try {
        if (const int status = analyze_input(request, input, kind, reference, results))
            return status;
    } catch (const InputError& error) {
        throw InputError{naming_flags(error.what())};
    }
    results.commit();
    return 0;
}

std::string naming_flags(std::string message) {
    constexpr auto keys = std::to_array<Named<std::string_view>>({
        {"'format'", "'--format'"},
        {"'sample_rate'", "'--rate'"},
        {"'center_frequency'", "'--center'"},
        {"'start_time'", "'--start-time'"},
        {"'channels'", "'--channels'"},
        {"'recording'", "'--recording'"},
        {"'swap_iq'", "'--swap-iq'"},
        {"'inverted'", "'--inverted'"},
        {"'bin_width'", "'--bin-width'"},
    });
    for (const auto& key : keys)
        if (const auto at = message.rfind(key.name); at != std::string::npos)
            message.replace(at, key.name.size(), key.value);
    return message;
}

}  // namespace spectrad::analyze
