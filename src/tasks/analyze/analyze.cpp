#include <fmt/core.h>

#include "core/text.h"
#include "formats/logs/row_reader.h"
#include "formats/recordings/describe.h"
#include "tasks/analyze/analyze.h"

namespace spectrad::analyze {
int run(const Request& request) {
    auto input = open_recording(request.files.front());
    Results results{request};
    Reference reference{request};
    const bool of_logs = is_log(request, input);
    if (!of_logs && request.files.size() > 1)
        throw input.refusal("is not a log, and only logs can be drawn several at a time");
    if (!of_logs && request.date_order && !reference.is_log())
        throw input.refusal("is not a log, and '--date-order' is for logs");
    if (of_logs && !request.waterfalls.empty())
        throw input.refusal("is a log of finished spectra, and '--waterfall' is for recordings");
    if (of_logs && !request.recording_flag.empty() && !reference.is_recording())
        throw input.refusal(fmt::format("is a log of finished spectra, and '{}' is for recordings",
                                        request.recording_flag));
    try {
        const auto analyze_input = of_logs ? analyze_logs : analyze_recording;
        if (const int status = analyze_input(request, input, reference, results)) return status;
    } catch (const InputError& error) {
        throw InputError{naming_flags(error.what())};
    }
    results.commit();
    return 0;
}

bool is_log(const RecordingRequest& request, Input& input) {
    const auto name = lower_case(input.path().filename().native());
    const bool named_so = name.ends_with(".csv") || name.ends_with(".csv.gz");
    return logs::starts_like_log(input) || (named_so && !request.overrides.format);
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
