#include <fmt/core.h>

#include <deque>

#include "analysis/plan.h"
#include "cli/command.h"
#include "core/settings/parsed.h"
#include "core/text.h"
#include "diagnosis/findings.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/analyze.h"

namespace spectrad::cli {
namespace {

using namespace analyze;
using config::Value;

enum class Use { any, recording, picture };

struct Flag {
    Use use;
    std::string_view name, value_name, help;
};

constexpr auto flags = std::to_array<Flag>({
    {Use::any, "--start", "TIME", "Begin here: 1.5s from the start, 02:00, or 2026-03-01T12:00"},
    {Use::any, "--end", "TIME", "Stop here"},
    {Use::any, "--duration", "TIME", "Stop this long after --start"},
    {Use::any, "--date-order", "ORDER", "Of a log's dates, if they leave it open: dmy, mdy or ymd"},
    {Use::recording, "--format", "NAME", "Of the samples, such as cu8, cs16 or cf32"},
    {Use::recording, "--rate", "HZ", "The sample rate, such as 2.4M"},
    {Use::recording, "--center", "HZ", "The centre frequency, such as 433.92M"},
    {Use::recording, "--frequency-offset", "HZ", "A converter's shift, such as 9.75G"},
    {Use::recording, "--start-time", "TIME", "When the recording began"},
    {Use::recording, "--channels", "N", "How many channels are interleaved"},
    {Use::recording, "--channel", "N", "The channel to read, from 0"},
    {Use::recording, "--recording", "NAME", "Which one of a SigMF archive"},
    {Use::recording, "--zoom", "CENTER:SPAN", "Analyze only this part, such as 143.05M:2k"},
    {Use::recording, "--size", "N", "The FFT size (default 2048)"},
    {Use::recording, "--bin-width", "HZ", "Sets the FFT size from the rate"},
    {Use::recording, "--window", "NAME",
     "hann (default), rectangular, hamming, blackman, blackman-harris, flat-top or kaiser"},
    {Use::recording, "--beta", "NUMBER", "Of the kaiser window"},
    {Use::recording, "--overlap", "SHARE", "Of frames, 0 to 95% (default 50%)"},
    {Use::recording, "--scale", "NAME", "power (dBFS, the default) or density (dBFS/Hz)"},
    {Use::recording, "--trace", "NAME", "What a waterfall's row keeps: max (default) or mean"},
    {Use::recording, "--interval", "TIME", "The length of a row (default: a line of pixels)"},
    {Use::recording, "--average", "N", "The frames in a row, in place of --interval"},
    {Use::recording, "--backend", "NAME", "auto, opencl, gles or cpu"},
    {Use::recording, "--device", "NAME", "Part of a GPU's name"},
    {Use::recording, "--opencl-library", "FILE", "The only OpenCL library to try"},
    {Use::recording, "--threads", "N", "Of the CPU engine"},
    {Use::picture, "--title", "TEXT", "Of the picture (default: the file's name)"},
    {Use::picture, "--levels", "LOW:HIGH", "The levels to draw, in dB (default: automatic)"},
    {Use::picture, "--span", "LOW:HIGH", "The frequencies to draw, such as 433M:435M"},
    {Use::picture, "--picture-size", "WxH", "In pixels (default 1600x1200)"},
});

/// No argument can hold it, so an empty value is told from none.
const std::string not_given(1, '\0');

constexpr double highest_hz = 1e13, longest_s = 1e9;

/// The config's names for the same things work too.
std::string with_aliases(std::string_view name) {
    return std::string{name} + (name == "--rate"     ? ",--sample-rate"
                                : name == "--center" ? ",--centre,--center-frequency"
                                                     : "");
}

std::uint32_t count_in(const Value& value, double least, double most) {
    return static_cast<std::uint32_t>(value.quantity(Quantity::count, least, most));
}

std::int64_t duration_in(const Value& value, double least_s) {
    return std::llround(value.quantity(Quantity::duration, least_s, longest_s) * 1e9);
}

Moment moment_in(const Value& value) {
    constexpr std::string_view date = "YYYY-MM-DD";
    const auto& text = value.text();
    if (const auto day = match_time(text, date)) {
        if (const auto midnight_ns = from_utc(*day)) return {*midnight_ns, true};
        throw value.error("is not a date that exists in the years 1970 to 2149");
    }
    if (text.find(':') == std::string::npos) return {duration_in(value, 0)};
    if (const auto time = logs::time_of_day_in(trimmed(text)))
        return {.ns = time->ns, .by_clock = true, .has_zone = time->has_zone, .undated = true};
    return {parsed(value, parse_time).ns, true,
            text.find_first_not_of("0123456789:., ", text.find(':')) != std::string::npos};
}

std::pair<double, double> pair_in(const Value& value, std::string_view separators, Quantity kind,
                                  std::string_view example) {
    const auto at = value.text().find_first_of(separators);
    if (at == std::string::npos)
        throw value.error(fmt::format("must be two values, such as {}, not {}", example,
                                      config::in_quotes(value.text())));
    return parsed(value, [&](std::string_view text) {
        return std::pair{parse_quantity(text.substr(0, at), kind),
                         parse_quantity(text.substr(at + 1), kind)};
    });
}

report::Extent extent_in(const Value& value, Quantity kind, double limit,
                         std::string_view example) {
    const auto [low, high] = pair_in(value, ":", kind, example);
    if (high - low < 1e-3)
        throw value.error(fmt::format("must go from low to high, such as {}", example));
    if (low < -limit || high > limit) throw value.error(fmt::format("goes beyond ±{:g}", limit));
    return {low, high};
}

ZoomSettings zoom_in(const Value& value) {
    const auto [center_hz, span_hz] = pair_in(value, ":", Quantity::frequency, "143.05M:2k");
    if (span_hz < ZoomSettings::narrowest_span_hz)
        throw value.error("must be a centre and a span of at least 1 Hz, such as 143.05M:2k");
    return {center_hz, span_hz};
}

/// If it does not, asking OpenCL could only load a driver such as PoCL, which takes more memory
/// than the whole analysis, to learn the same.
bool kernel_offers_gpu() { return !diagnosis::gpu_nodes(diagnosis::Machine::real()).empty(); }

/// The command line's words, which are read as a config's values are.
class AnalyzeFlags {
public:
    std::vector<Argument> declare();
    /// Throws InputError, which names the flag.
    Request read() const;

private:
    std::optional<config::Value> find(std::string_view name) const;
    void refuse_both(std::string_view one, std::string_view other) const;
    void read_paths(Request& request) const;
    void read_time_range(Request& request) const;
    void read_recording(Request& request) const;
    void read_fft(FftSettings& fft) const;
    void read_rows(Request& request) const;
    void read_compute(ComputeSettings& compute) const;
    void read_picture(Request& request) const;

    std::vector<std::string> files_, outputs_, waterfalls_;
    std::deque<config::Node> values_;
    bool swap_iq_ = false, inverted_ = false, remove_dc_ = false;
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
    const config::Origin origin{std::make_shared<std::string>("spectrad analyze")};
    for (const auto& flag : flags) {
        values_.push_back({config::Node::Kind::scalar, origin, std::string{flag.name}, not_given});
        arguments.push_back({with_aliases(flag.name), std::string{flag.help}, &values_.back().text,
                             std::string{flag.value_name}});
    }
    arguments.push_back({"--swap-iq", "Mirror the spectrum", &swap_iq_});
    arguments.push_back(
        {"--inverted", "The converter's oscillator is above the signal", &inverted_});
    arguments.push_back({"--remove-dc", "Remove the spike at the centre", &remove_dc_});
    return arguments;
}

std::optional<Value> AnalyzeFlags::find(std::string_view name) const {
    for (const auto& node : values_)
        if (node.key == name && node.text != not_given) return Value{node, node.key};
    return std::nullopt;
}

void AnalyzeFlags::refuse_both(std::string_view one, std::string_view other) const {
    if (const auto value = find(one); value && find(other))
        throw value->origin().error(fmt::format("give '{}' or '{}', not both", one, other));
}

Request AnalyzeFlags::read() const {
    Request request;
    read_paths(request);
    read_time_range(request);
    read_recording(request);
    read_fft(request.pipeline.fft);
    read_rows(request);
    read_compute(request.compute);
    read_picture(request);
    for (const auto& flag : flags)
        if (flag.use != Use::any && find(flag.name))
            (flag.use == Use::picture ? request.picture_flag : request.recording_flag) = flag.name;
    if (swap_iq_ || remove_dc_) request.recording_flag = swap_iq_ ? "--swap-iq" : "--remove-dc";
    if (inverted_) request.recording_flag = "--inverted";
    if (!waterfalls_.empty()) request.recording_flag = "--waterfall";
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

void AnalyzeFlags::read_time_range(Request& request) const {
    refuse_both("--end", "--duration");
    auto& start = request.time.start;
    if (const auto value = find("--start")) start = moment_in(*value);
    if (const auto value = find("--duration")) request.time.duration_ns = duration_in(*value, 1e-9);
    if (const auto value = find("--end")) {
        const auto end = request.time.end.emplace(moment_in(*value));
        const bool alike = end.by_clock == start.by_clock && end.has_zone == start.has_zone;
        if (alike && !start.undated && !end.undated && end.ns <= start.ns)
            throw value->error("must be later than '--start'");
    }
    if (const auto value = find("--date-order"))
        request.date_order = value->choice_in(logs::date_order_names);
}

void AnalyzeFlags::read_recording(Request& request) const {
    auto& given = request.overrides;
    if (const auto value = find("--format")) given.format = parsed(*value, parse_sample_type);
    if (const auto value = find("--rate"))
        given.sample_rate_hz = value->quantity(Quantity::frequency, 1e-3, 1e12);
    auto& converter = request.pipeline.conditioning;
    converter.inverted = inverted_;
    if (const auto value = find("--frequency-offset"))
        converter.frequency_offset_hz =
            value->quantity(Quantity::frequency, -highest_hz, highest_hz);
    if (inverted_ && converter.frequency_offset_hz <= 0)
        throw InputError{"'--inverted' needs the oscillator's frequency as '--frequency-offset'"};
    if (const auto value = find("--center"))
        given.center_hz =
            converter.radio_hz(value->quantity(Quantity::frequency, -highest_hz, highest_hz));
    if (const auto value = find("--start-time"))
        given.start_time_ns = parsed(*value, parse_time).ns;
    if (const auto value = find("--channels")) given.channels = count_in(*value, 1, most_channels);
    if (const auto value = find("--channel"))
        request.channel = count_in(*value, 0, most_channels - 1);
    if (const auto value = find("--recording")) given.recording = value->text();
    if (const auto value = find("--zoom")) request.pipeline.zoom = zoom_in(*value);
    request.pipeline.name = "analyze";
    request.pipeline.conditioning.swap_iq = swap_iq_;
    request.pipeline.conditioning.remove_dc = remove_dc_;
}

void AnalyzeFlags::read_fft(FftSettings& fft) const {
    refuse_both("--size", "--bin-width");
    if (const auto value = find("--size"))
        fft.size = count_in(*value, smallest_fft_size, largest_fft_size);
    if (const auto value = find("--bin-width"))
        fft.bin_width_hz = value->quantity(Quantity::frequency, 1e-6, 1e12);
    if (const auto value = find("--overlap"))
        fft.overlap = value->quantity(Quantity::fraction, 0, 0.95);

    const auto window = find("--window"), beta = find("--beta");
    if (window) fft.window.kind = window->choice_in(window_names);
    if (beta) fft.window.beta = beta->quantity(Quantity::number, 0, 100);
    const bool kaiser = fft.window.kind == WindowKind::kaiser;
    if (beta && !kaiser) throw beta->error("is only for the kaiser window");
    if (window && kaiser && !beta)
        throw window->error("is kaiser, which needs '--beta', such as 8.6");
}

void AnalyzeFlags::read_rows(Request& request) const {
    refuse_both("--interval", "--average");
    auto& spectrum = request.pipeline.spectrum;
    if (const auto value = find("--scale")) spectrum.scale = value->choice_in(scale_names);
    if (const auto value = find("--trace"))
        request.trace = value->choice_in(std::span{trace_names}.first(2));
    if (const auto value = find("--interval"))
        spectrum.interval_s = value->quantity(Quantity::duration, 1e-9, longest_s);
    if (const auto value = find("--average")) spectrum.average = count_in(*value, 1, UINT32_MAX);
    request.rows_given = find("--interval") || find("--average");
}

void AnalyzeFlags::read_compute(ComputeSettings& compute) const {
    if (const auto value = find("--backend"))
        compute.backend = value->choice_in(backend_names);
    else if (!find("--device") && !find("--opencl-library") && !kernel_offers_gpu())
        compute.backend = Backend::cpu;
    if (const auto value = find("--opencl-library")) compute.opencl_library = value->text();
    if (const auto value = find("--device")) compute.device = value->text();
    if (const auto value = find("--threads")) compute.cpu.threads = count_in(*value, 1, 256);
}

void AnalyzeFlags::read_picture(Request& request) const {
    if (const auto value = find("--title")) request.title = value->node().text;
    if (const auto value = find("--levels"))
        request.levels = extent_in(*value, Quantity::decibels, 1000, "-90:-20");
    if (const auto value = find("--span"))
        request.span = extent_in(*value, Quantity::frequency, highest_hz, "433M:435M");
    if (const auto value = find("--picture-size")) {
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
