#include "cli/power/flags.h"

#include <getopt.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/log.h"
#include "core/text.h"
#include "core/units.h"

namespace spectrad::cli::power {
namespace {

InputError refusal(std::string_view flag, std::string_view value, std::string_view cause) {
    return InputError{fmt::format("{} {}: {}", flag, value, cause)};
}

double quantity(std::string_view flag, std::string_view text, Quantity kind) {
    try {
        return parse_quantity(text, kind);
    } catch (const InputError& cause) {
        throw InputError{fmt::format("{}: {}", flag, cause.what())};
    }
}

double quantity(std::string_view flag, std::string_view text, Quantity kind, double least,
                double most) {
    const double value = quantity(flag, text, kind);
    if (value >= least && value <= most) return value;
    throw refusal(flag, text, fmt::format("it must be from {:.10g} to {:.10g}", least, most));
}

/// To rtl_power, a bare `m` is minutes.
double whole_seconds(std::string_view flag, const std::string& text, double most) {
    const bool minutes = text.ends_with('m') || text.ends_with('M');
    return std::round(quantity(flag, minutes ? text + "in" : text, Quantity::duration, 0, most));
}

Band read_band(const std::string& text) {
    if (std::ranges::count(text, ':') != 2)
        throw refusal("-f", text, "expected LOWER:UPPER:BIN, such as 88M:108M:10k");
    const auto first = text.find(':'), last = text.rfind(':');
    const auto hz = [](const std::string& part) {
        return std::round(quantity("-f", part, Quantity::frequency, 0, 1e12));
    };
    const Band band{hz(text.substr(0, first)), hz(text.substr(first + 1, last - first - 1)),
                    std::floor(quantity("-f", text.substr(last + 1), Quantity::frequency))};
    if (band.lower_hz >= band.upper_hz)
        throw refusal("-f", text, "the range is reversed or empty: UPPER must be above LOWER");
    if (band.widest_bin_hz < 1) throw refusal("-f", text, "bins must be 1 Hz or wider");
    return band;
}

std::vector<Band> read_bands(const std::vector<std::string>& texts) {
    if (texts.empty()) throw InputError{"-f LOWER:UPPER:BIN is required, such as -f 88M:108M:10k"};
    std::vector<Band> bands;
    for (const auto& text : texts) {
        const auto band = read_band(text);
        for (std::size_t i = 0; i < bands.size(); ++i)
            if (band.lower_hz < bands[i].upper_hz && bands[i].lower_hz < band.upper_hz)
                throw refusal("-f", text, "the range overlaps " + texts[i]);
        bands.push_back(band);
    }
    std::ranges::sort(bands, {}, &Band::lower_hz);
    return bands;
}

WindowKind read_window(const std::string& text) {
    const auto name = lower_case(text);
    if (name == "rectangle") return WindowKind::rectangular;
    if (name == "kaiser") {
        log::info("-w kaiser: rtl_power's window of that name is a rectangle, and so is this");
        return WindowKind::rectangular;
    }
    if (name == "youssef") {
        log::info("-w youssef: using blackman-harris, which is within 0.3% of it");
        return WindowKind::blackman_harris;
    }
    for (const auto& known : window_names)
        if (known.name == name) return known.value;
    throw refusal("-w", text,
                  "spectrad has no such window; it has rectangle, hamming, blackman, "
                  "blackman-harris, hann and flat-top");
}

Gain read_gain(const std::string& text) {
    if (lower_case(text) == "auto") return {.automatic = true};
    const double db = quantity("-g", text, Quantity::decibels, -100, 200);
    // -10 dB is rtl_power's own mark for automatic gain.
    return db == -10 ? Gain{.automatic = true} : Gain{.db = db};
}

void note_idle_flags(const Flags& flags) {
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
    return fmt::format("unknown flag {}; see spectrad power -h",
                       letter == 0 ? word : fmt::format("-{}", static_cast<char>(letter)));
}

}  // namespace

std::vector<Argument> Flags::declare() {
    return {
        {"FILE", "Where the CSV goes, replacing what is there; by default -, standard output",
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
        {"-r", "Sample rate; by default up to 2.8M, to suit the range", &rate, "RATE"},
        {"-w",
         "Window: rectangle (the default), hamming, blackman, blackman-harris, hann, flat-top",
         &window, "WINDOW"},
        {"-c", "Share of each hop that is dropped at its edges; by default 25%", &crop, "CROP"},
        {"-P", "Hold peaks instead of averaging", &peak},
        {"-D", "Direct sampling, from the I input", &direct_sampling},
        {"-O", "Offset tuning", &offset_tuning},
        {"-T", "Put power on the antenna cable (bias tee)", &bias_tee},
        {"-F", "Accepted for rtl_power's sake, with no effect", &filter, "SIZE"},
        {"-s", "Accepted for rtl_power's sake, with no effect", &smoothing, "MODE"},
        {"-t", "Accepted for rtl_power's sake, with no effect", &threads, "THREADS"},
        {"--set", "Set a config key, such as pipelines.0.source.settle=20ms", &overrides,
         "KEY=VALUE"},
    };
}

bool parse_with_getopt(const Command& command, int argc, char** argv) {
    std::string letters = ":h";
    for (const auto& argument : command.arguments)
        if (argument.name.size() == 2)
            letters += argument.name.substr(1) + (argument.value_name.empty() ? "" : ":");
    constexpr int set = 256;
    constexpr std::array<option, 3> words{
        {{"help", no_argument, nullptr, 'h'}, {"set", required_argument, nullptr, set}, {}}};

    for (int found = 0;
         (found = ::getopt_long(argc, argv, letters.c_str(), words.data(), nullptr)) != -1;) {
        if (found == 'h') return false;
        if (found == '?') throw InputError{why_unknown(optopt, argv[optind - 1])};
        if (found == ':') throw InputError{fmt::format("{} needs a value", argv[optind - 1])};
        store(command, found == set ? "--set" : std::string{'-', static_cast<char>(found)}, optarg);
    }
    if (argc - optind > 1)
        throw InputError{fmt::format("only one file can be written, not both '{}' and '{}'",
                                     argv[optind], argv[optind + 1])};
    if (optind < argc) store(command, "FILE", argv[optind]);
    return true;
}

Request interpret(const Flags& flags) {
    constexpr double week_s = 7 * 86'400;
    Request request{.bands = read_bands(flags.ranges),
                    .interval_s = std::max(whole_seconds("-i", flags.interval, week_s), 1.0),
                    .gain = read_gain(flags.gain),
                    .ppm = quantity("-p", flags.ppm, Quantity::number, -1000, 1000),
                    .crop = quantity("-c", flags.crop, Quantity::fraction, 0, 0.95),
                    .window = read_window(flags.window)};
    if (const double seconds = whole_seconds("-e", flags.exit_after, 1e9); seconds > 0)
        request.exit_after_s = seconds;
    if (flags.single) request.exit_after_s = request.interval_s;
    if (!flags.rate.empty())
        request.rate_hz = quantity("-r", flags.rate, Quantity::frequency, 1e3, 1e10);
    note_idle_flags(flags);
    return request;
}

}  // namespace spectrad::cli::power
