#include <fmt/core.h>

#include <functional>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/standard_output.h"
#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/describe.h"

namespace spectrad::cli {
namespace {

using SortedJson = nlohmann::json;

struct InfoArguments {
    std::string file;
    std::string recording;
    bool json = false;
};

/// What follows from a recording's segments.
struct Totals {
    std::uint64_t lost_samples = 0;
    std::size_t retunes = 0;
    std::size_t pauses = 0;
    std::optional<double> duration_s;  ///< Of the samples that are there.

    explicit Totals(const Recording& recording) : duration_s{recording.duration_s()} {
        const auto& segments = recording.segments;
        for (std::size_t at = 0; at < segments.size(); ++at) {
            lost_samples += segments[at].lost_samples;
            if (segments[at].pause_ns > 0) ++pauses;
            if (at > 0 && (segments[at].center_hz != segments[at - 1].center_hz ||
                           segments[at].sample_rate_hz != segments[at - 1].sample_rate_hz))
                ++retunes;
        }
    }
};

std::string as_json(const Input& input, const Recording& recording) {
    const auto& facts = recording.facts;
    const Totals totals{recording};
    SortedJson json;
    const auto add = [&](const char* key, const auto& fact, auto shown) {
        json[key] = fact ? SortedJson(shown(fact->value)) : SortedJson{};
        json["origins"][key] = fact ? SortedJson(fact->origin) : SortedJson{};
    };
    add("format", facts.format, [](const SampleType& type) { return name_of(type); });
    add("sample_rate_hz", facts.sample_rate_hz, std::identity{});
    add("center_hz", facts.center_hz, std::identity{});
    add("start_time", facts.start_time_ns, format_time);
    add("samples", recording.samples, std::identity{});
    json["start_time_ns"] =
        facts.start_time_ns ? SortedJson(facts.start_time_ns->value) : SortedJson{};
    json["real"] = facts.format ? SortedJson(facts.format->value.real) : SortedJson{};
    json["duration_s"] = totals.duration_s ? SortedJson(*totals.duration_s) : SortedJson{};
    json["path"] = input.path().native();
    json["container"] = name_in(container_names, recording.container);
    json["channels"] = recording.channels;
    json["lost_samples"] = totals.lost_samples;
    json["retunes"] = totals.retunes;
    json["pauses"] = totals.pauses;
    json["recordings"] = recording.archived;
    json["warnings"] = SortedJson::array();
    for (const auto& warning : recording.warnings)
        json["warnings"].push_back(input.name() + " " + warning);
    return json.dump(2, ' ', true, SortedJson::error_handler_t::replace) + "\n";
}

std::string as_text(const Input& input, const Recording& recording) {
    const auto& facts = recording.facts;
    const Totals totals{recording};
    auto text = input.name() + "\n";
    const auto row = [&](std::string_view label, std::string_view value) {
        text += fmt::format("  {:<14}{}\n", label, value);
    };
    const auto fact_row = [&](std::string_view label, const auto& fact, auto shown,
                              std::string_view otherwise) {
        row(label, fact ? fmt::format("{:<36} from: {}", shown(fact->value), fact->origin)
                        : fmt::format("{:<36} {}", "unknown", otherwise));
    };
    const auto type = [](const SampleType& of) { return name_of(of) + " (" + in_words(of) + ")"; };
    const auto length = [&](std::uint64_t samples) {
        return totals.duration_s ? fmt::format("{} ({:.6g} s)", samples, *totals.duration_s)
                                 : std::to_string(samples);
    };
    const auto rate = [](double hz) { return format_si(hz, "S/s"); };
    const auto center = [](double hz) { return format_si(hz, "Hz"); };

    row("container", name_in(container_names, recording.container));
    fact_row("format", facts.format, type, "set 'format'");
    fact_row("sample rate", facts.sample_rate_hz, rate, "set 'sample_rate'");
    fact_row("centre", facts.center_hz, center, "0 Hz, unless 'center_frequency' is set");
    fact_row("start", facts.start_time_ns, format_time, "the run's, unless 'start_time' is set");
    fact_row("samples", recording.samples, length,
             !input.size()  ? "a pipe does not tell"
             : facts.format ? "the recording is metadata only"
                            : "there are " + format_bytes(*input.size()));
    if (recording.channels > 1)
        row("channels", fmt::format("{}; 'channel' chooses one", recording.channels));
    if (totals.retunes + totals.pauses + totals.lost_samples > 0)
        row("captures", fmt::format("{} retune(s), {} pause(s), {} lost sample(s)", totals.retunes,
                                    totals.pauses, totals.lost_samples));
    for (const auto& name : recording.archived) row("recording", printable(name));
    return text;
}

int info(const InfoArguments& given) {
    auto input = open_recording(given.file);
    auto recording = describe_recording(input, {.recording = given.recording});
    if (!recording.ambiguity.empty()) recording.warn(recording.ambiguity);
    for (const auto& warning : recording.warnings) log::warning("{} {}", input.name(), warning);
    print(given.json ? as_json(input, recording) : as_text(input, recording));
    return 0;
}

}  // namespace

Command info_command() {
    const auto given = std::make_shared<InfoArguments>();
    return {"info",
            "Say what a recording is, and where each fact came from",
            {{"FILE", "A raw, WAV, SigMF or SDRangel recording; - is standard input", &given->file,
              "", true},
             {"--recording", "Which one of a SigMF archive", &given->recording, "NAME"},
             {"--json", "Print JSON", &given->json}},
            [given] { return info(*given); }};
}

}  // namespace spectrad::cli
