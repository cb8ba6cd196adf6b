#include <memory>

#include "cli/command.h"
#include "cli/quantity_flag.h"
#include "cli/standard_output.h"
#include "core/text.h"
#include "tasks/live/request.h"

namespace spectrad::cli {
namespace {

struct LiveFlags {
    live::Request request;
    std::string frequency, rate, gain;
    bool print_config = false;
};

double live_frequency(std::string_view text) {
    const double hz = quantity_of("-f", text, Quantity::frequency, 0, 1e12);
    if (hz > 0 && hz < 10'000 && text.find_first_not_of("0123456789.") == text.npos)
        throw InputError{fmt::format("-f: {0} would be {0} Hz; write {0}M, {0}k or {0}Hz", text)};
    return hz;
}

int start_live(const LiveFlags& flags) {
    auto request = flags.request;
    const std::string_view frequency = flags.frequency;
    if (const auto colon = frequency.find(':'); colon != frequency.rfind(':')) {
        throw InputError{fmt::format("-f {}: a range is LOWER:UPPER, such as 88M:108M", frequency)};
    } else if (colon != frequency.npos) {
        request.sweep = {live_frequency(frequency.substr(0, colon)),
                         live_frequency(frequency.substr(colon + 1))};
        if (request.sweep->span_hz() <= 0)
            throw InputError{fmt::format("-f {}: UPPER must be above LOWER", frequency)};
    } else if (!frequency.empty()) {
        request.center_hz = live_frequency(frequency);
    }
    if (!flags.rate.empty())
        request.rate_hz = quantity_of("-s", flags.rate, Quantity::frequency, 1e3, 1e10);
    if (lower_case(flags.gain) == "auto")
        request.gain = {.automatic = true};
    else if (!flags.gain.empty())
        request.gain = {.db = quantity_of("-g", flags.gain, Quantity::decibels, -100, 200)};

    if (!flags.print_config) live::run(request, print);
    print(live::config_text(request));
    return 0;
}

}  // namespace

Command live_command() {
    const auto given = std::make_shared<LiveFlags>();
    auto& request = given->request;
    return {
        "live",
        "Find a radio, and serve a page that shows and tunes it",
        {{"-f", "A frequency such as 145M (by default 100M), or a range to sweep, such as 88M:108M",
          &given->frequency, "HZ"},
         {"-s", "Sample rate; by default the radio's nearest to 2.4M", &given->rate, "RATE"},
         {"-g", "Gain in dB, or auto; by default the middle of the radio's range", &given->gain,
          "DB"},
         {"-d",
          "An RTL stick's index or serial, a SoapySDR string, rtl_tcp://HOST:PORT or simulated; by "
          "default the first free radio",
          &request.device, "DEVICE"},
         {"--listen",
          "Where the page is served; by default 127.0.0.1:8080. 0.0.0.0 opens it to the network",
          &request.listen, "ADDRESS"},
         {"--history",
          "Where the history is kept, or none; by default under ~/.local/state/spectrad",
          &request.history, "FILE"},
         {"--set", "Set a config key, such as pipelines.0.source.ppm=52", &request.overrides,
          "KEY=VALUE"},
         {"--print-config", "Print the same as YAML for spectrad run, and exit",
          &given->print_config}},
        [given] { return start_live(*given); }};
}

}  // namespace spectrad::cli
