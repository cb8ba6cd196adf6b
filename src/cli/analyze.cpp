#include <fmt/core.h>

#include "cli/recording_flags.h"
#include "tasks/analyze/analyze.h"

namespace spectrad::cli {
namespace {

using namespace analyze;
using config::Value;

constexpr auto analyze_flags = std::to_array<Flag>({
    {"--reference", "FILE", "Give dB over this recording, log, or table from -o"},
    {"--date-order", "ORDER", "Of a log's dates, if they leave it open: dmy, mdy or ymd"},
});

constexpr auto row_flags = std::to_array<Flag>({
    {"--trace", "NAME", "What a waterfall's row keeps: max (default) or mean"},
    {"--interval", "TIME", "The length of a row (default: a line of pixels)"},
    {"--average", "N", "The frames in a row, in place of --interval"},
});

constexpr auto picture_flags = std::to_array<Flag>({
    {"--title", "TEXT", "Of the picture (default: the file's name)"},
    {"--levels", "LOW:HIGH", "The levels to draw, in dB (default: automatic)"},
    {"--span", "LOW:HIGH", "The frequencies to draw, such as 433M:435M"},
    {"--picture-size", "WxH", "In pixels (default 1600x1200)"},
});

report::Extent extent_in(const Value& value, Quantity kind, double limit,
                         std::string_view example) {
    const auto [low, high] = pair_in(value, ":", kind, example);
    if (high - low < 1e-3)
        throw value.error(fmt::format("must go from low to high, such as {}", example));
    if (low < -limit || high > limit) throw value.error(fmt::format("goes beyond ±{:g}", limit));
    return {low, high};
}

class AnalyzeFlags {
public:
    std::vector<Argument> declare();
    /// Throws InputError, which names the flag.
    Request read() const;

private:
    void read_paths(Request& request) const;
    void read_rows(Request& request) const;
    void read_picture(Request& request) const;

    std::vector<std::string> files_, outputs_, waterfalls_;
    RecordingFlags flags_{"analyze"};
};

std::vector<Argument> AnalyzeFlags::declare() {
    std::vector<Argument> arguments{
        {.name = "FILE",
         .help = "A recording, or logs in rtl_power's CSV format; - is standard input",
         .target = &files_,
         .several = true},
        {.name = "-o,--output",
         .help = "A picture (.png), or the whole spectrum's numbers (.csv, .npy; - is CSV)",
         .target = &outputs_,
         .value_name = "OUT",
         .several = true},
        {"--waterfall", "The waterfall's numbers (.csv, .npy)", &waterfalls_, "OUT"}};
    flags_.declare(analyze_flags, arguments);
    flags_.declare_shared({}, "2048", arguments);
    flags_.declare(row_flags, arguments);
    flags_.declare(picture_flags, arguments);
    return arguments;
}

Request AnalyzeFlags::read() const {
    Request request;
    read_paths(request);
    flags_.read_shared(request);
    read_rows(request);
    read_picture(request);
    if (const auto value = flags_.find("--reference")) request.reference = value->text();
    if (const auto value = flags_.find("--date-order"))
        request.date_order = value->choice_in(logs::date_order_names);
    return request;
}

void AnalyzeFlags::read_paths(Request& request) const {
    request.files = files_;
    request.waterfalls = waterfalls_;
    // -o takes all the words after it, which in `-o a.png FILE` include the input.
    for (const auto& word : outputs_) {
        const bool is_input = files_.empty() && !request.outputs.empty() && !can_be_output(word);
        (is_input ? request.files : request.outputs).push_back(word);
    }
    if (request.files.empty() || (request.outputs.empty() && waterfalls_.empty()))
        throw InputError{
            fmt::format("spectrad analyze: name {}, as in: spectrad analyze FILE -o "
                        "picture.png",
                        request.files.empty() ? "the FILE to read" : "an output")};
}

void AnalyzeFlags::read_rows(Request& request) const {
    flags_.refuse_both("--interval", "--average");
    auto& spectrum = request.pipeline.spectrum;
    if (const auto value = flags_.find("--trace"))
        request.trace = value->choice_in(std::span{trace_names}.first(2));
    if (const auto value = flags_.find("--interval"))
        spectrum.interval_s = value->quantity(Quantity::duration, 1e-9, longest_s);
    if (const auto value = flags_.find("--average"))
        spectrum.average =
            static_cast<std::uint32_t>(value->quantity(Quantity::count, 1, UINT32_MAX));
    request.rows_given = flags_.find("--interval") || flags_.find("--average");
    if (request.recording_flag.empty()) request.recording_flag = flags_.any_of(row_flags);
}

void AnalyzeFlags::read_picture(Request& request) const {
    request.picture_flag = flags_.any_of(picture_flags);
    if (const auto value = flags_.find("--title")) request.title = value->node().text;
    if (const auto value = flags_.find("--levels"))
        request.levels = extent_in(*value, Quantity::decibels, 1000, "-90:-20");
    if (const auto value = flags_.find("--span"))
        request.span = extent_in(*value, Quantity::frequency, highest_frequency_hz, "433M:435M");
    if (const auto value = flags_.find("--picture-size")) {
        const auto [width, height] = pair_in(*value, "xX", Quantity::count, "1600x1200");
        if (width < 640 || height < 480 || width > 8192 || height > 8192)
            throw value->error("must be from 640x480 to 8192x8192");
        request.width = static_cast<int>(width);
        request.height = static_cast<int>(height);
    }
}

}  // namespace

Command analyze_command() {
    const auto given = std::make_shared<AnalyzeFlags>();
    return {"analyze", "Turn a recording or a log into a picture or a table", given->declare(),
            [given] { return analyze::run(given->read()); }};
}

}  // namespace spectrad::cli
