#include <getopt.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "cli/command.h"
#include "cli/quantity_flag.h"
#include "core/log.h"
#include "core/text.h"
#include "tasks/power/request.h"

namespace spectrad::cli {
namespace {

using power::Request;

/// The command line's words, as they were typed.
struct PowerFlags {
    std::vector<std::string> ranges, overrides;
    std::string interval = "10", exit_after = "0", device = "0", gain = "auto", ppm = "0",
                window = "hann", crop = "25%", file = "-";
    std::string rate, filter, smoothing, threads, antenna, channel, backend, gpu;
    std::string direct_sampling = "0";
    bool single = false, peak = false, offset_tuning = false, bias_tee = false;

    std::vector<Argument> declare();
};

InputError refusal(std::string_view flag, std::string_view value, std::string_view cause) {
    return InputError{fmt::format("{} {}: {}", flag, value, cause)};
}

/// To rtl_power, a bare `m` is minutes.
double whole_seconds(std::string_view flag, const std::string& text, double most) {
    const bool minutes = text.ends_with('m') || text.ends_with('M');
    return std::round(quantity_of(flag, minutes ? text + "in" : text, Quantity::duration, 0, most));
}

/// Adds its band to the request, and returns its widest bin.
double read_band(const std::string& text, Request& request) {
    if (std::ranges::count(text, ':') != 2)
        throw refusal("-f", text, "expected LOWER:UPPER:BIN, such as 88M:108M:10k");
    const auto first = text.find(':'), last = text.rfind(':');
    const auto hz = [](const std::string& part) {
        return std::round(quantity_of("-f", part, Quantity::frequency, 0, 1e12));
    };
    const FrequencyRange band{hz(text.substr(0, first)),
                              hz(text.substr(first + 1, last - first - 1))};
    const double bin_hz = std::floor(quantity_of("-f", text.substr(last + 1), Quantity::frequency));
    if (band.start_hz >= band.stop_hz)
        throw refusal("-f", text, "the range is reversed or empty: UPPER must be above LOWER");
    if (bin_hz < 1) throw refusal("-f", text, "bins must be 1 Hz or wider");
    request.bands.push_back(band);
    return bin_hz;
}

void read_bands(const std::vector<std::string>& texts, Request& request) {
    if (texts.empty()) throw InputError{"-f LOWER:UPPER:BIN is required, such as -f 88M:108M:10k"};
    auto& bands = request.bands;
    std::set<double> bins_hz;
    for (const auto& text : texts) {
        bins_hz.insert(read_band(text, request));
        for (std::size_t i = 0; i + 1 < bands.size(); ++i)
            if (bands.back().start_hz < bands[i].stop_hz &&
                bands[i].start_hz < bands.back().stop_hz)
                throw refusal("-f", text, "the range overlaps " + texts[i]);
    }
    std::ranges::sort(bands, {}, &FrequencyRange::start_hz);
    request.widest_bin_hz = *bins_hz.begin();
    if (bins_hz.size() > 1) log::info("all ranges get the narrowest bins that any -f asks for");
}

/// A window of rtl_power's that spectrad lacks, and the one whose noise bandwidth is nearest.
struct StandIn {
    std::string_view name;
    WindowKind window;
    std::string_view likeness;
};

constexpr auto stand_ins = std::to_array<StandIn>({
    {"kaiser", WindowKind::rectangular, "which is what rtl_power takes for it"},
    {"youssef", WindowKind::blackman_harris, "which is within 0.3% of it"},
    {"bartlett", WindowKind::hamming, "whose noise floor is within 0.1 dB of it"},
    {"hann-poisson", WindowKind::blackman_harris, "whose noise floor is within 0.1 dB of it"},
});

WindowKind read_window(const std::string& text) {
    const auto name = lower_case(text);
    if (name == "rectangle") return WindowKind::rectangular;
    for (const auto& known : stand_ins) {
        if (known.name != name) continue;
        log::info("-w {}: using {}, {}", name, name_of(known.window), known.likeness);
        return known.window;
    }
    for (const auto& known : window_names)
        if (known.name == name) return known.value;
    throw refusal("-w", text,
                  "spectrad has no such window; it has hann, rectangle, hamming, blackman, "
                  "blackman-harris and flat-top");
}

int read_direct_sampling(const std::string& text) {
    if (text == "0" || text == "1" || text == "2") return text.front() - '0';
    throw refusal("-D", text, "direct sampling is 0 (off), 1 (the I input) or 2 (the Q input)");
}

/// The CPU is enough for a stick, and unlike a GPU needs no time to start.
Backend read_backend(const PowerFlags& flags) {
    if (flags.gpu.find('=') != std::string::npos || flags.gpu.find("://") != std::string::npos)
        throw refusal("--device", flags.gpu, "this names a GPU; the radio is chosen with -d");
    if (flags.backend.empty()) return flags.gpu.empty() ? Backend::cpu : Backend::automatic;
    for (const auto& known : backend_names)
        if (known.name == lower_case(flags.backend)) return known.value;
    throw refusal("--backend", flags.backend, "it must be auto, opencl, gles or cpu");
}

Gain read_gain(const std::string& text) {
    if (lower_case(text) == "auto") return {.automatic = true};
    if (text.find('=') != std::string::npos)
        throw refusal("-g", text,
                      "give one gain, or each stage's as --set pipelines.0.source.gains.LNA=20");
    const double db = quantity_of("-g", text, Quantity::decibels, -100, 200);
    // -10 dB is rtl_power's own mark for automatic gain.
    return db == -10 ? Gain{.automatic = true} : Gain{.db = db};
}

void note_idle_flags(const PowerFlags& flags) {
    if (!flags.filter.empty()) log::info("-F has no effect: spectrad does not downsample");
    if (!flags.smoothing.empty()) log::info("-s has no effect, as in rtl_power");
    if (!flags.threads.empty()) log::info("-t has no effect, as in rtl_power");
}

void store(const Command& command, std::string_view name, const char* value) {
    const auto& target = std::ranges::find(command.arguments, name, &Argument::name)->target;
    if (const auto* const flag = std::get_if<bool*>(&target)) **flag = true;
    if (const auto* const text = std::get_if<std::string*>(&target)) **text = value;
    if (const auto* const list = std::get_if<std::vector<std::string>*>(&target))
        (*list)->emplace_back(value);
}

std::string why_unknown(int letter, const char* word) {
    if (letter == 'E') return "-E (epoch stamps) is not supported: rows have a date and a time";
    if (letter == 'L') return "-L (linear output) is not supported: levels are in dB";
    if (letter == 'S')
        return "-S (the tuner's sleep) is not supported: give --set pipelines.0.source.settle=TIME";
    if (letter == 'R') return "-R (retries) is not supported: a radio that fails is opened again";
    return fmt::format("unknown flag {}; see spectrad power -h",
                       letter == 0 ? word : fmt::format("-{}", static_cast<char>(letter)));
}

/// A number or KEY=VALUE: what a fork's flag takes, and nobody calls a file.
bool is_value(std::string_view word) {
    if (word.find('=') != std::string_view::npos) return word.find_first_of("/.") == word.npos;
    if (word.size() > 1 && std::string_view{"kKMG"}.find(word.back()) != word.npos)
        word.remove_suffix(1);
    return !word.empty() && word.find_first_not_of("0123456789.") == word.npos;
}

/// In osmocom's rtl_power, -D takes no value, and in most forks it does. `-D1` reads either way as
/// the I input, and stays osmocom's `-D -1`.
std::vector<std::string> with_direct_sampling_spelled_out(std::span<char*> words) {
    std::vector<std::string> spelled{words.begin(), words.end()};
    for (auto at = spelled.begin(); at != spelled.end() && *at != "--"; ++at) {
        if (*at == "-D1" || !at->starts_with("-D") || !is_value(at->substr(2))) continue;
        auto value = at->substr(2);
        at->resize(2);
        at = spelled.insert(at + 1, std::move(value));
    }
    return spelled;
}

std::vector<Argument> PowerFlags::declare() {
    return {
        {"FILE", "Where the CSV goes, replacing an earlier survey; by default -, standard output",
         &file},
        {"-f", "A range and its widest bin, such as 88M:108M:10k", &ranges, "LOWER:UPPER:BIN",
         true},
        {"-i", "How often a sweep is written, such as 30, 5m or 1h; by default 10 seconds",
         &interval, "TIME"},
        {"-1", "Write one sweep and exit", &single},
        {"-e", "Exit after this long", &exit_after, "TIME"},
        {"-d",
         "An RTL stick's index or serial, a SoapySDR string, rtl_tcp://HOST:PORT or "
         "simulated; by default 0",
         &device, "DEVICE"},
        {"-g", "Gain in dB; by default automatic", &gain, "DB"},
        {"-p", "The crystal's error", &ppm, "PPM"},
        {"-r", "Sample rate; by default up to 2.4M, to suit the range", &rate, "RATE"},
        {"-w",
         "Window: hann (the default), rectangle, hamming, blackman, blackman-harris, flat-top",
         &window, "WINDOW"},
        {"-c", "Share of each hop that is dropped at its edges; by default 25%", &crop, "CROP"},
        {"-P", "Hold peaks instead of averaging", &peak},
        {"-D", "Direct sampling: alone or 1 from the I input, 2 from the Q input", &direct_sampling,
         "[INPUT]"},
        {"-O", "Offset tuning", &offset_tuning},
        {"-T", "Put power on the antenna cable (bias tee)", &bias_tee},
        {"-a", "A SoapySDR radio's antenna", &antenna, "NAME"},
        {"-C", "A SoapySDR radio's channel", &channel, "N"},
        {"-F", "Accepted for rtl_power's sake, with no effect", &filter, "SIZE"},
        {"-s", "Accepted for rtl_power's sake, with no effect", &smoothing, "MODE"},
        {"-t", "Accepted for rtl_power's sake, with no effect", &threads, "THREADS"},
        {"--backend", "auto, opencl, gles or cpu; by default cpu, or auto with --device", &backend,
         "NAME"},
        {"--device", "Part of a GPU's name", &gpu, "NAME"},
        {"--set", "Set a config key, such as pipelines.0.source.settle=20ms", &overrides,
         "KEY=VALUE"},
    };
}

/// Command::parse by getopt's rules, which are rtl_power's: `-1Pg-5` is three flags, and the last
/// of a repeated flag holds.
bool parse_with_getopt(const Command& command, int argc, char** argv) {
    // The leading dash keeps the words in their order, so a value is seen beside its flag.
    std::string letters = "-:h";
    std::vector<option> long_flags{{"help", no_argument, nullptr, 'h'}};
    constexpr int plain_word = 1, long_flag = 256;
    for (const auto& argument : command.arguments) {
        const auto& name = argument.name;
        if (name.size() == 2)
            letters += name.substr(1) + (argument.value_name.empty() || name == "-D" ? "" : ":");
        else if (name.starts_with("--"))
            long_flags.push_back({&name[2], required_argument, nullptr, long_flag});
    }
    long_flags.emplace_back();

    auto texts = with_direct_sampling_spelled_out({argv, static_cast<std::size_t>(argc)});
    std::vector<char*> words(texts.size() + 1);
    std::ranges::transform(texts, words.begin(), [](std::string& text) { return text.data(); });
    const auto count = static_cast<int>(texts.size());

    std::vector<std::string> files;
    for (int last = 0, found = 0, which = 0;; last = found) {
        found = ::getopt_long(count, words.data(), letters.c_str(), long_flags.data(), &which);
        if (found == -1) break;
        if (found == 'h') return false;
        if (found == '?') throw InputError{why_unknown(optopt, words[optind - 1])};
        if (found == ':') throw InputError{fmt::format("{} needs a value", words[optind - 1])};
        if (found == long_flag)
            store(command, std::string{"--"} + long_flags[which].name, optarg);
        else if (found != plain_word)
            store(command, std::string{'-', static_cast<char>(found)}, found == 'D' ? "1" : optarg);
        else if (last == 'D' && is_value(optarg))
            store(command, "-D", optarg);
        else if (std::string_view{"OTP"}.find(static_cast<char>(last)) != std::string_view::npos &&
                 is_value(optarg))
            throw InputError{
                fmt::format("-{0} {1}: -{0} takes no value; for a file of that name, "
                            "write ./{1}",
                            static_cast<char>(last), optarg)};
        else
            files.emplace_back(optarg);
    }
    files.insert(files.end(), texts.begin() + optind, texts.end());
    if (files.size() > 1)
        throw InputError{fmt::format("only one file can be written, not both '{}' and '{}'",
                                     files[0], files[1])};
    if (!files.empty()) store(command, "FILE", files.front().c_str());
    return true;
}

Request interpret(const PowerFlags& flags) {
    constexpr double week_s = 7 * 86'400;
    Request request{.interval_s = std::max(whole_seconds("-i", flags.interval, week_s), 1.0),
                    .crop = quantity_of("-c", flags.crop, Quantity::fraction, 0, 0.95),
                    .window = read_window(flags.window),
                    .trace = flags.peak ? Trace::max : Trace::mean,
                    .file = flags.file,
                    .device = flags.device,
                    .antenna = flags.antenna,
                    .gain = read_gain(flags.gain),
                    .ppm = quantity_of("-p", flags.ppm, Quantity::number, -1000, 1000),
                    .direct_sampling = read_direct_sampling(flags.direct_sampling),
                    .offset_tuning = flags.offset_tuning,
                    .bias_tee = flags.bias_tee,
                    .backend = read_backend(flags),
                    .gpu = flags.gpu,
                    .overrides = flags.overrides};
    read_bands(flags.ranges, request);
    if (!flags.channel.empty())
        request.channel =
            static_cast<int>(quantity_of("-C", flags.channel, Quantity::count, 0, 255));
    if (const double seconds = whole_seconds("-e", flags.exit_after, 1e9); seconds > 0)
        request.exit_after_s = seconds;
    if (flags.single) request.exit_after_s = request.interval_s;
    if (!flags.rate.empty())
        request.rate_hz = quantity_of("-r", flags.rate, Quantity::frequency, 1e3, 1e10);
    note_idle_flags(flags);
    return request;
}

}  // namespace

Command power_command() {
    const auto given = std::make_shared<PowerFlags>();
    return {"power", "Sweep a band into a CSV file, with the flags of rtl_power", given->declare(),
            [given]() -> int { power::run(interpret(*given)); }, parse_with_getopt};
}

}  // namespace spectrad::cli
