#include "formats/recordings/clip.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "formats/json_text.h"
#include "formats/recordings/calendar.h"

namespace spectrad {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view conforming_extension = ".sigmf-data";

/// To the hertz. rtl_433 reads no exponent.
std::string name_token(double hz, int decimals, char unit) {
    auto text = fmt::format("{:.{}f}", hz / std::pow(10, decimals), decimals);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    return '_' + text + unit;
}

std::string sigmf_datatype(const SampleType& type) {
    auto name = name_of(type);
    std::ranges::replace(name, 's', 'i');
    return type.number_bytes > 1 ? name + "_le" : name;
}

Json global_of(const ClipFacts& clip, const std::string& data_name) {
    const Json extension{{"name", "spectrad"}, {"version", "1.0.0"}, {"optional", true}};
    Json global{{"core:version", "1.2.0"},
                {"core:datatype", sigmf_datatype(clip.type)},
                {"core:sample_rate", clip.sample_rate_hz},
                {"core:recorder", "spectrad"},
                {"core:extensions", Json::array({extension})}};
    if (!data_name.ends_with(conforming_extension)) global["core:dataset"] = data_name;
    global["spectrad:node"] = clip.node;
    global["spectrad:pipeline"] = clip.pipeline;
    global["spectrad:full_scale"] = clip.full_scale;
    if (clip.gain)
        global["spectrad:gain_db"] = clip.gain->automatic ? Json("auto") : Json(clip.gain->db);
    global["spectrad:file"] = data_name;
    global["spectrad:bytes"] = clip.samples * clip.type.bytes();
    return global;
}

Json annotation_of(const ClipFacts::Signal& signal) {
    const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
    Json annotation{{"core:sample_start", signal.first},
                    {"core:sample_count", signal.samples},
                    {"core:freq_lower_edge", rounded(signal.low_hz)},
                    {"core:freq_upper_edge", rounded(signal.high_hz)}};
    if (signal.alarm.empty())
        annotation.update({{"core:label", fmt::format("signal {}", signal.id)},
                           {"spectrad:id", signal.id},
                           {"spectrad:peak_db", rounded(signal.peak_db)}});
    else
        annotation.update({{"core:label", "alarm"},
                           {"spectrad:alarm", signal.alarm},
                           {"spectrad:level_db", rounded(signal.peak_db)}});
    if (signal.goes_on) annotation["core:comment"] = "It goes on after the clip's end.";
    return annotation;
}

}  // namespace

std::string clip_name(const ClipFacts& clip, ClipNaming naming, std::int64_t later_ms) {
    const std::int64_t ms =
        std::max<std::int64_t>(clip.captures.front().time_ns, 0) / 1'000'000 + later_ms;
    // Readers would take the number without its sign.
    const auto center = clip.center_hz < 0 ? "" : name_token(std::abs(clip.center_hz), 6, 'M');
    return fmt::format(
        "{}.{:03}Z{}{}{}", format_calendar("{:%Y%m%dT%H%M%S}", ms / 1000), ms % 1000, center,
        name_token(clip.sample_rate_hz, 3, 'k'),
        naming == ClipNaming::sigmf ? std::string{conforming_extension} : '.' + name_of(clip.type));
}

std::string clip_metadata_name(std::string_view data_name) {
    return std::string{data_name.substr(0, data_name.rfind('.'))}.append(clip_metadata_extension);
}

std::string clip_metadata(const ClipFacts& clip, const std::string& data_name) {
    auto captures = Json::array(), annotations = Json::array();
    for (const auto& capture : clip.captures)
        captures.push_back({{"core:sample_start", capture.first},
                            {"core:global_index", capture.stream_index},
                            {"core:frequency", clip.center_hz},
                            {"core:datetime", format_time(capture.time_ns)}});
    auto signals = clip.signals;
    std::ranges::stable_sort(signals, {}, &ClipFacts::Signal::first);
    for (const auto& signal : signals) annotations.push_back(annotation_of(signal));
    const Json metadata{{"global", global_of(clip, data_name)},
                        {"captures", captures},
                        {"annotations", annotations}};
    return metadata.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<ClipFile> clip_file_in(std::string_view metadata) try {
    const auto json = parse_json(metadata);
    const auto& global = json.at("global");
    ClipFile file{global.at("spectrad:file").get<std::string>(),
                  global.at("spectrad:bytes").get<std::uint64_t>()};
    if (file.name.find_first_of(std::string_view{"/\0", 2}) != std::string::npos)
        return std::nullopt;
    return file;
} catch (const InputError&) {
    return std::nullopt;
} catch (const Json::exception&) {
    return std::nullopt;
}

}  // namespace spectrad
