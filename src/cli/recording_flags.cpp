#include "cli/recording_flags.h"

#include <fmt/core.h>

#include "analysis/plan.h"
#include "core/settings/parsed.h"
#include "diagnosis/findings.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/output_set.h"

namespace spectrad::cli {
namespace {

using namespace analyze;
using config::Value;

constexpr auto time_flags = std::to_array<Flag>({
    {"--start", "TIME", "Begin here: 1.5s from the start, 02:00, or 2026-03-01T12:00"},
    {"--end", "TIME", "Stop here"},
    {"--duration", "TIME", "Stop this long after --start"},
});

/// Their help takes the defaults of size, window and overlap.
constexpr auto recording_flags = std::to_array<Flag>({
    {"--format", "NAME", "Of the samples, such as cu8, cs16 or cf32"},
    {"--rate", "HZ", "The sample rate, such as 2.4M"},
    {"--center", "HZ", "The centre frequency, such as 433.92M"},
    {"--frequency-offset", "HZ", "A converter's shift, such as 9.75G"},
    {"--start-time", "TIME", "When the recording began"},
    {"--channels", "N", "How many channels are interleaved"},
    {"--channel", "N", "The channel to read, from 0"},
    {"--recording", "NAME", "Which one of a SigMF archive"},
    {"--zoom", "CENTER:SPAN", "Analyze only this part, such as 143.05M:2k"},
    {"--size", "N", "The FFT size (default: {0})"},
    {"--bin-width", "HZ", "Sets the FFT size from the rate"},
    {"--window", "NAME",
     "hann, rectangular, hamming, blackman, blackman-harris, flat-top or kaiser (default: {1})"},
    {"--beta", "NUMBER", "Of the kaiser window"},
    {"--overlap", "SHARE", "Of frames, 0 to 95% (default: {2:g}%)"},
    {"--scale", "NAME", "power (dBFS, the default) or density (dBFS/Hz)"},
    {"--backend", "NAME", "auto, opencl, gles or cpu"},
    {"--device", "NAME", "Part of a GPU's name"},
    {"--opencl-library", "FILE", "The only OpenCL library to try"},
    {"--threads", "N", "Of the CPU engine"},
});

constexpr auto look_flags = std::to_array<Flag>({
    {"--title", "TEXT", "Of the picture (default: the file's name)"},
    {"--levels", "LOW:HIGH", "The levels to draw, in dB (default: automatic)"},
});

constexpr auto file_flags = std::to_array<Flag>({
    {"--span", "LOW:HIGH", "The frequencies to draw, such as 433M:435M"},
    {"--labels", "FILE", "A band plan to draw: a CSV of start,stop,label"},
    {"--date-order", "ORDER", "Of a log's dates, if they leave it open: dmy, mdy or ymd"},
});

report::Extent extent_in(const Value& value, Quantity kind, double limit,
                         std::string_view example) {
    const auto [low, high] = pair_in(value, ":", kind, example);
    if (high - low < 1e-3)
        throw value.error(fmt::format("must go from low to high, such as {}", example));
    if (low < -limit || high > limit) throw value.error(fmt::format("goes beyond ±{:g}", limit));
    return {low, high};
}

/// No argument can hold it, so an empty value is told from none.
const std::string not_given(1, '\0');

/// The config's names for the same things work too.
std::string with_aliases(std::string_view name) {
    return std::string{name} + (name == "--rate"     ? ",--sample-rate"
                                : name == "--center" ? ",--centre,--center-frequency"
                                                     : "");
}

std::uint32_t count_in(const Value& value, double least, double most) {
    return static_cast<std::uint32_t>(value.quantity(Quantity::count, least, most));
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

}  // namespace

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

std::pair<double, double> band_in(const Value& value) {
    const auto [center_hz, width_hz] = pair_in(value, ":", Quantity::frequency, "433.92M:25k");
    if (width_hz < 1e-3 || std::abs(center_hz) + width_hz > highest_frequency_hz)
        throw value.error("must be a centre and a width above 0, such as 433.92M:25k");
    return {center_hz, width_hz};
}

void RecordingFlags::declare(std::span<const Flag> flags, std::vector<Argument>& arguments) {
    const config::Origin origin{std::make_shared<std::string>("spectrad " + command_)};
    for (const auto& flag : flags) {
        values_.push_back({config::Node::Kind::scalar, origin, std::string{flag.name}, not_given});
        arguments.push_back({with_aliases(flag.name), std::string{flag.help}, &values_.back().text,
                             std::string{flag.value_name}});
    }
}

void RecordingFlags::declare_time(std::vector<Argument>& arguments) {
    declare(time_flags, arguments);
}

void RecordingFlags::declare_shared(const FftSettings& fft, std::string_view size,
                                    std::vector<Argument>& arguments) {
    default_fft_ = fft;
    declare_time(arguments);
    declare(recording_flags, arguments);
    for (auto& argument : std::span{arguments}.last(recording_flags.size()))
        argument.help = fmt::format(fmt::runtime(argument.help), size, name_of(fft.window.kind),
                                    fft.overlap * 100);
    arguments.push_back({"--swap-iq", "Mirror the spectrum", &swap_iq_});
    arguments.push_back(
        {"--inverted", "The converter's oscillator is above the signal", &inverted_});
    arguments.push_back({"--remove-dc", "Remove the spike at the centre", &remove_dc_});
}

void RecordingFlags::read_shared(RecordingRequest& request) const {
    request.pipeline.name = command_;
    request.pipeline.fft = default_fft_;
    read_time_range(request);
    read_recording(request);
    read_fft(request.pipeline.fft);
    read_compute(request.compute);
    request.size_given = find("--size") || find("--bin-width");
    auto& given = request.recording_flags;
    if (inverted_) given.emplace_back("--inverted");
    if (swap_iq_) given.emplace_back("--swap-iq");
    if (remove_dc_) given.emplace_back("--remove-dc");
    list_given(recording_flags, given);
}

void RecordingFlags::list_given(std::span<const Flag> flags,
                                std::vector<std::string_view>& names) const {
    for (const auto& flag : flags)
        if (find(flag.name)) names.push_back(flag.name);
}

std::string_view RecordingFlags::any_of(std::span<const Flag> flags) const {
    for (const auto& flag : flags)
        if (find(flag.name)) return flag.name;
    return {};
}

std::optional<Value> RecordingFlags::find(std::string_view name) const {
    for (const auto& node : values_)
        if (node.key == name && node.text != not_given) return Value{node, node.key};
    return std::nullopt;
}

void RecordingFlags::refuse_both(std::string_view one, std::string_view other) const {
    if (const auto value = find(one); value && find(other))
        throw value->origin().error(fmt::format("give '{}' or '{}', not both", one, other));
}

void RecordingFlags::read_time_range(RecordingRequest& request) const {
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
}

void RecordingFlags::read_recording(RecordingRequest& request) const {
    auto& given = request.overrides;
    if (const auto value = find("--format")) given.format = parsed(*value, parse_sample_type);
    if (const auto value = find("--rate"))
        given.sample_rate_hz = value->quantity(Quantity::frequency, 1e-3, 1e12);
    auto& converter = request.pipeline.conditioning;
    converter.inverted = inverted_;
    if (const auto value = find("--frequency-offset"))
        converter.frequency_offset_hz =
            value->quantity(Quantity::frequency, -highest_frequency_hz, highest_frequency_hz);
    if (inverted_ && converter.frequency_offset_hz <= 0)
        throw InputError{"'--inverted' needs the oscillator's frequency as '--frequency-offset'"};
    if (const auto value = find("--center"))
        given.center_hz = converter.radio_hz(
            value->quantity(Quantity::frequency, -highest_frequency_hz, highest_frequency_hz));
    if (const auto value = find("--start-time"))
        given.start_time_ns = parsed(*value, parse_time).ns;
    if (const auto value = find("--channels")) given.channels = count_in(*value, 1, most_channels);
    if (const auto value = find("--channel"))
        request.channel = count_in(*value, 0, most_channels - 1);
    if (const auto value = find("--recording")) given.recording = value->text();
    if (const auto value = find("--zoom")) request.pipeline.zoom = zoom_in(*value);
    if (const auto value = find("--scale"))
        request.pipeline.spectrum.scale = value->choice_in(scale_names);
    request.pipeline.conditioning.swap_iq = swap_iq_;
    request.pipeline.conditioning.remove_dc = remove_dc_;
}

void RecordingFlags::read_fft(FftSettings& fft) const {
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

void RecordingFlags::read_compute(ComputeSettings& compute) const {
    if (const auto value = find("--backend"))
        compute.backend = value->choice_in(backend_names);
    else if (!find("--device") && !find("--opencl-library") && !kernel_offers_gpu())
        compute.backend = Backend::cpu;
    if (const auto value = find("--opencl-library")) compute.opencl_library = value->text();
    if (const auto value = find("--device")) compute.device = value->text();
    if (const auto value = find("--threads")) compute.cpu.threads = count_in(*value, 1, 256);
}

std::vector<Argument> FileFlags::declare_files(std::string input_help, std::string output_help) {
    std::vector<Argument> arguments{
        {.name = "FILE", .help = std::move(input_help), .target = &files_, .several = true},
        {"-o,--output", std::move(output_help), &outputs_, "OUT", false, true}};
    declare(look_flags, arguments);
    declare(file_flags, arguments);
    return arguments;
}

void FileFlags::read(analyze::Request& request) const {
    request.files = files_;
    // -o takes all the words after it, which in `-o a.png FILE` include the input.
    for (const auto& word : outputs_) {
        const bool is_input = files_.empty() && !request.outputs.empty() && !can_be_output(word);
        (is_input ? request.files : request.outputs).push_back(word);
    }
    read_time_range(request);
    request.picture_flag = any_of(look_flags);
    if (const auto value = find("--title")) request.title = value->node().text;
    if (const auto value = find("--levels"))
        request.levels = extent_in(*value, Quantity::decibels, 1000, "-90:-20");
    if (const auto value = find("--span"))
        request.span = extent_in(*value, Quantity::frequency, highest_frequency_hz, "433M:435M");
    if (const auto value = find("--labels")) request.labels = value->text();
    if (const auto value = find("--trace")) request.trace = value->choice_in(trace_names);
    if (const auto value = find("--date-order"))
        request.date_order = value->choice_in(logs::date_order_names);
}

}  // namespace spectrad::cli
