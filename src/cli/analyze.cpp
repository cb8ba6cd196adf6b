#include <fmt/core.h>

#include "cli/recording_flags.h"
#include "tasks/analyze/analyze.h"

namespace spectrad::cli {
namespace {

using namespace analyze;

constexpr auto analyze_flags = std::to_array<Flag>({
    {"--band", "CENTER:WIDTH", "Of --series; it also chooses among the signals"},
    {"--reference", "FILE", "Give dB over this recording, log, history, or table from -o"},
    {"--picture-size", "WxH", "In pixels (default 1600x1200)"},
});

constexpr auto row_flags = std::to_array<Flag>({
    {"--trace", "NAME", "What a waterfall's row keeps: max (default), mean or min"},
    {"--interval", "TIME", "The length of a row (default: a line of pixels)"},
    {"--average", "N", "The frames in a row, in place of --interval"},
});

constexpr auto detect_flags = std::to_array<Flag>({
    {"--threshold", "DB", "A recording's signals are this far over the noise (default: 10)"},
    {"--min-duration", "TIME", "Leave out shorter signals"},
    {"--max-pause", "TIME", "A signal that is back within this time is the same one"},
});

class AnalyzeFlags : FileFlags {
public:
    AnalyzeFlags() : FileFlags{"analyze"} {}

    std::vector<Argument> arguments();
    /// Throws InputError, which names the flag.
    Request request() const;

private:
    void read_rows(Request& request) const;
    void read_detection(Request& request) const;
    void refuse_idle_flags(const Request& request) const;

    Request paths_;
};

std::vector<Argument> AnalyzeFlags::arguments() {
    auto all = declare_files(
        "A recording, a history, or logs (rtl_power's CSV, or jsonl); - is standard input",
        "A picture (.png), or the whole spectrum's numbers (.csv, .npy; - is CSV)");
    all.insert(
        all.begin() + 2,
        {{"--waterfall", "The waterfall's numbers (.csv, .npy)", &paths_.waterfalls, "OUT"},
         {"--series", "The power in --band against time (.csv, .png)", &paths_.series, "OUT"},
         {"--signals", "A row for each signal (.csv)", &paths_.signals, "OUT"},
         {"--emitters", "A row for each frequency with signals (.csv)", &paths_.emitters, "OUT"}});
    declare(analyze_flags, all);
    declare_shared({}, "2048", all);
    declare(row_flags, all);
    declare(detect_flags, all);
    return all;
}

Request AnalyzeFlags::request() const {
    auto request = paths_;
    read(request);
    if (request.files.empty() ||
        (!request.wants_spectra() && !request.wants_signals() && request.series.empty()))
        throw InputError{
            fmt::format("spectrad analyze: name {}, as in: spectrad analyze FILE -o picture.png",
                        request.files.empty() ? "the FILE to read" : "an output")};
    read_shared(request);
    read_rows(request);
    read_detection(request);
    if (const auto value = find("--reference")) request.reference = value->text();
    if (const auto value = find("--band")) {
        const auto [center_hz, width_hz] = band_in(*value);
        request.band = {center_hz - width_hz / 2, center_hz + width_hz / 2};
    }
    if (const auto value = find("--picture-size")) {
        const auto [width, height] = pair_in(*value, "xX", Quantity::count, "1600x1200");
        if (width < 640 || height < 480 || width > 8192 || height > 8192)
            throw value->error("must be from 640x480 to 8192x8192");
        request.width = static_cast<int>(width);
        request.height = static_cast<int>(height);
        request.picture_flag = "--picture-size";
    }
    refuse_idle_flags(request);
    return request;
}

void AnalyzeFlags::read_rows(Request& request) const {
    refuse_both("--interval", "--average");
    auto& spectrum = request.pipeline.spectrum;
    if (const auto value = find("--interval"))
        spectrum.interval_s = value->quantity(Quantity::duration, 1e-9, longest_s);
    if (const auto value = find("--average"))
        spectrum.average =
            static_cast<std::uint32_t>(value->quantity(Quantity::count, 1, UINT32_MAX));
    request.rows_given = find("--interval") || find("--average");
    list_given(row_flags, request.recording_flags);
}

void AnalyzeFlags::read_detection(Request& request) const {
    auto& detect = request.detect;
    request.detect_flag = any_of(detect_flags);
    if (const auto value = find("--threshold"))
        detect.threshold_db = value->quantity(Quantity::decibels, 0.1, 150);
    if (const auto value = find("--min-duration"))
        detect.min_duration_s = value->quantity(Quantity::duration, 0, longest_s);
    if (const auto value = find("--max-pause"))
        detect.max_pause_s = value->quantity(Quantity::duration, 0, longest_s);
}

void AnalyzeFlags::refuse_idle_flags(const Request& request) const {
    const auto refuse = [&](std::string_view flag, std::string_view use) {
        if (const auto value = find(flag)) throw value->error(fmt::format("is for {}", use));
    };
    if (!request.series.empty() && !request.band)
        throw InputError{"spectrad analyze: '--series' needs a band, as in --band 433.92M:25k"};
    if (!request.wants_signals()) refuse(request.detect_flag, "'--signals' and '--emitters'");
    if (!request.wants_signals() && request.series.empty())
        refuse("--band", "'--series', '--signals' and '--emitters'; '--span' narrows a picture");
    for (const auto* const flag : {"--reference", "--trace"})
        if (!request.wants_spectra()) refuse(flag, "'-o' and '--waterfall'");
}

}  // namespace

Command analyze_command() {
    const auto given = std::make_shared<AnalyzeFlags>();
    return {"analyze", "Turn a recording, a history or logs into a picture or a table",
            given->arguments(), [given] { return analyze::run(given->request()); }};
}

}  // namespace spectrad::cli
