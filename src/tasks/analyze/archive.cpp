#include "tasks/analyze/archive.h"

#include "core/log.h"
#include "core/text.h"
#include "formats/history/reader.h"
#include "formats/logs/event_reader.h"
#include "formats/logs/row_reader.h"
#include "formats/recordings/calendar.h"

namespace spectrad::analyze {

std::string Scan::time_text(Clock clock, std::int64_t stamp_ns) {
    if (clock == Clock::none) return fmt::format("{:.15g}", static_cast<double>(stamp_ns) / 1e9);
    // Few programs read more than microseconds.
    auto text = format_time((stamp_ns + 500) / 1000 * 1000);
    if (clock == Clock::as_logged) text.pop_back();
    return text;
}

std::vector<FrequencyRange> Overview::covered() const {
    std::vector<FrequencyRange> ranges;
    for (const auto& [band, total] : overall.bands()) ranges.push_back(band.edges());
    return ranges;
}

InputKind kind_of(const RecordingRequest& request, Input& input) {
    if (history::starts_like_database(input.peek(16))) return InputKind::history;
    if (logs::starts_like_log(input)) return InputKind::log;
    if (logs::starts_like_events(input)) return InputKind::events;
    if (request.overrides.format) return InputKind::recording;
    auto name = lower_case(input.path().filename().native());
    if (name.ends_with(".gz")) name.resize(name.size() - 3);
    return name.ends_with(".csv")     ? InputKind::log
           : name.ends_with(".jsonl") ? InputKind::events
           : name.ends_with(".db")    ? InputKind::history
                                      : InputKind::recording;
}

ArchivePicture::ArchivePicture(const Overview& overview, report::FrequencyScale scale, int lines)
    : overview_{overview},
      waterfall_{std::move(scale), lines, overview.figure.time.seconds.size() / lines} {}

void ArchivePicture::add(const Scan& scan, Reference& reference) {
    const auto& seconds = overview_.figure.time.seconds;
    // Rounding must not put the last row beyond the last line.
    const double last_line_s = seconds.size() - line_s() / 2;
    for (const auto& part : scan.parts) {
        const auto levels = reference.over(part.band, part.peaks, over_);
        if (!overview_.period_s) {
            waterfall_.add({scan.time_s - seconds.low, scan.end_s() - seconds.low}, part.band,
                           levels);
            continue;
        }
        // The waterfall holds a sweep for the usual period, so one of a slower part is repeated.
        const double period_s = *overview_.period_s, step_s = std::max(period_s, line_s());
        const bool is_slow = scan.length_s > std::max(1.5 * period_s, period_s + 1);
        const auto times = is_slow ? static_cast<int>(std::ceil(scan.length_s / step_s)) : 1;
        for (int time = 0; time < times; ++time)
            waterfall_.add(std::min(part.time_s + time * step_s - seconds.low, last_line_s),
                           part.band, levels);
    }
}

const report::Waterfall& ArchivePicture::finish() {
    if (overview_.period_s) waterfall_.hold(*overview_.period_s);
    if (overview_.warning_for_picture) log::warning("{}", *overview_.warning_for_picture);
    return waterfall_;
}

std::string zone_text(std::int64_t offset_s) {
    const auto minutes = std::abs(offset_s) / 60;
    if (minutes == 0) return "UTC";
    return fmt::format("UTC{}{:02}:{:02}", offset_s < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

std::string bins_text(const report::Overall& overall) {
    report::Extent steps{HUGE_VAL, 0};
    for (const auto& [band, total] : overall.bands())
        steps = {std::min(steps.low, band.step_hz), std::max(steps.high, band.step_hz)};
    const auto finest = rounded_hz(steps.low), widest = rounded_hz(steps.high);
    return "bins of " + (finest == widest ? finest : finest + " to " + widest);
}

}  // namespace spectrad::analyze
