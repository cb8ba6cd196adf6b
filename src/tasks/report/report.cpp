#include "tasks/report/report.h"

#include "core/log.h"
#include "core/units.h"
#include "formats/logs/levels.h"
#include "tasks/report/follower.h"
#include "tasks/report/outcome.h"
#include "views/document/charts.h"

namespace spectrad::occupancy {
namespace {

std::unique_ptr<analyze::Archive> open_archive(const Request& request, Input& input,
                                               const analyze::OutputSet& outputs) {
    using analyze::InputKind;
    const auto kind = kind_of(request, input);
    if (kind == InputKind::log && request.trace)
        throw input.refusal("is a log, which has one trace, and '--trace' is for a history");
    if (kind == InputKind::log) return open_logs(request, input, outputs, 1);
    if (kind != InputKind::history)
        throw input.refusal(
            "is neither a history nor a log in rtl_power's CSV format; 'spectrad analyze' reads "
            "recordings and jsonl logs");
    if (request.date_order) throw input.refusal("is a history, and '--date-order' is for logs");
    return open_history(request, input);
}

void time_scan(const Scan& scan, Timing& timing, analyze::Typical& coarse_s) {
    timing.observed_s += scan.observed_s;
    timing.swept = timing.swept || scan.swept;
    if (timing.trace.empty()) timing.trace = logs::fact_in(scan.level_words, "trace");
    (scan.recorded == 1 ? timing.revisit_s : coarse_s).add(scan.length_s);
    if (scan.recorded == 1) return;
    timing.coarse_s += scan.observed_s;
    timing.longest_coarse_s = std::max(timing.longest_coarse_s, scan.length_s);
}

}  // namespace

void run(const Request& request) {
    Input input{request.files.front()};
    analyze::OutputSet outputs;
    for (const auto& file : request.files) outputs.protect(file);
    if (request.labels) outputs.protect(*request.labels);
    std::vector<report::OutputFile*> pages, tables;
    for (const auto& path : request.outputs)
        (analyze::extension_of(path) == ".csv" ? tables : pages)
            .push_back(&outputs.open(path, {".html", ".htm", ".csv"},
                                     "a report's name ends in .html or .csv"));
    if (pages.empty() && !request.picture_flag.empty())
        throw InputError{
            fmt::format("'{}' is for a page, and no output ends in .html", request.picture_flag)};
    const auto labels = request.labels ? read_band_plan(*request.labels) : std::vector<BandLabel>{};

    const auto archive = open_archive(request, input, outputs);
    analyze::Reference none;
    Thresholds thresholds{request};
    const auto overview = archive->survey(none, [&](const Scan& scan) { thresholds.learn(scan); });
    if (overview.overlap)
        throw InputError{*overview.overlap + ", as logs of two radios do; make a report of each"};
    auto figure = overview.figure;
    figure.title = request.title.value_or(figure.title);
    figure.levels = request.levels;
    figure.labels = labels;

    const auto covered = within_span(request, overview.covered());
    const report::FrequencyScale scale{covered, report::chart_columns, 12};
    analyze::warn_unless_in_view(labels, scale.panels());
    const auto plan = choose_channels(request, overview, covered, labels);
    analyze::ArchivePicture picture{overview, scale, report::chart_lines};
    Strip strip{request, thresholds};
    Tally tally{plan, figure.time, request.integration_s};
    Spread spread{scale};
    Follower follower;
    Timing timing;
    analyze::Typical coarse_s;
    const auto trace = request.trace.value_or(Trace::mean);
    // A history's joined rows are quicker to draw, while a log would have to be read once more.
    const bool is_log = overview.period_s.has_value();
    if (!pages.empty() && !is_log)
        archive->read(picture.line_s(), trace, [&](const Scan& scan) { picture.add(scan, none); });
    archive->read(0, trace, [&](const Scan& scan) {
        const bool is_new = strip.take(scan);
        tally.add(scan, strip, is_new);
        if (!strip.hz.empty()) time_scan(scan, timing, coarse_s);
        if (pages.empty()) return;
        if (strip.is_crowded()) timing.crowded_s += scan.observed_s;
        if (is_log) picture.add(scan, none);
        spread.add(scan, strip, is_new);
        follower.add(scan, strip);
    });
    tally.finish();
    spread.finish();
    if (timing.revisit_s.count() == 0) timing.revisit_s = coarse_s;
    if (timing.coarse_s > 0 && !tables.empty())
        log::warning(
            "only coarse rows are left of {}, so the true occupancy is between "
            "'occupancy_at_least' and 'occupancy'",
            format_duration(timing.coarse_s));

    const Outcome outcome{request, overview, figure,           plan, timing, thresholds,
                          tally,   spread,   follower.finish()};
    for (auto* const file : tables) write_csv(outcome, *file);
    if (!pages.empty()) {
        const auto html = as_html(outcome, picture.finish());
        for (auto* const file : pages) file->write(html);
    }
    outputs.commit();
}

}  // namespace spectrad::occupancy
