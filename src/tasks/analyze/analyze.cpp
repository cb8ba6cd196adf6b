#include <fmt/core.h>

#include "core/text.h"
#include "formats/logs/row_reader.h"
#include "formats/recordings/describe.h"
#include "tasks/analyze/analyze.h"

namespace spectrad::analyze {
namespace {

bool is_log(const Request& request, Input& input) {
    const auto name = lower_case(input.path().filename().native());
    const bool named_so = name.ends_with(".csv") || name.ends_with(".csv.gz");
    return logs::starts_like_log(input) || (named_so && !request.overrides.format);
}

int run_on_recording(const Request& request, Input& input, Results& results) {
    if (request.files.size() > 1)
        throw input.refusal("is not a log, and only logs can be drawn several at a time");
    if (request.date_order) throw input.refusal("is not a log, and '--date-order' is for logs");
    try {
        return analyze_recording(request, input, results);
    } catch (const InputError& error) {
        throw InputError{naming_flags(error.what())};
    }
}

}  // namespace

int run(const Request& request) {
    auto input = open_recording(request.files.front());
    Results results{request};
    if (!is_log(request, input)) {
        if (const int status = run_on_recording(request, input, results)) return status;
    } else if (request.recording_flag.empty()) {
        analyze_logs(request, input, results);
    } else {
        throw input.refusal(fmt::format("is a log of finished spectra, and '{}' is for recordings",
                                        request.recording_flag));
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
