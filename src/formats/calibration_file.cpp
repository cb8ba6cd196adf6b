#include "formats/calibration_file.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/files.h"
#include "core/settings/node.h"
#include "core/text.h"
#include "core/unicode.h"
#include "formats/json_text.h"

namespace spectrad::config {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "spectrad-calibration", checksum_key = "\"crc32\"";
constexpr int version = 1;
constexpr std::size_t largest_file = 4 << 20;

InputError damage(std::string_view what) { return InputError{fmt::format("is damaged: {}", what)}; }

/// White space is left out, so that a change of line endings or indentation is no damage.
std::string checksum_of(std::string_view text) {
    boost::crc_32_type crc;
    for (const char c : text)
        if (c != ' ' && c != '\t' && c != '\r' && c != '\n')
            crc.process_byte(static_cast<unsigned char>(c));
    return fmt::format("{:08x}", crc.checksum());
}

void require_members(const Json& object, std::initializer_list<std::string_view> names) {
    if (!object.is_object()) throw damage("a value stands where an object should");
    for (const auto name : names)
        if (!object.contains(name)) throw damage(fmt::format("'{}' is missing", name));
    for (const auto& member : object.items())
        if (std::ranges::count(names, member.key()) == 0)
            throw damage(in_quotes(member.key()) + " does not belong in it");
}

double number(const Json& value, std::string_view name, double least, double most) {
    if (!value.is_number() || value.get<double>() < least || value.get<double>() > most)
        throw damage(fmt::format("'{}' must be a number from {:g} to {:g}", name, least, most));
    return value.get<double>();
}

const Json& list(const Json& object, const char* name) {
    if (!object[name].is_array()) throw damage(fmt::format("'{}' must be a list", name));
    return object[name];
}

GainKey gain_in(const Json& object) {
    const auto& gain = object["gain_db"];
    return gain.is_null() ? GainKey{} : number(gain, "gain_db", -100, 200);
}

Baseline baseline_in(const Json& object) {
    require_members(object, {"gain_db", "shape_db"});
    Baseline baseline{gain_in(object)};
    for (const auto& point : list(object, "shape_db"))
        baseline.shape_db.push_back(number(point, "shape_db", -200, 200));
    if (baseline.shape_db.size() < 16) throw damage("'shape_db' has fewer than 16 points");
    return baseline;
}

LevelEntry entry_in(const Json& object) {
    require_members(object, {"frequency_hz", "gain_db", "offset_db", "position"});
    return {number(object["frequency_hz"], "frequency_hz", -1e13, 1e13), gain_in(object),
            number(object["offset_db"], "offset_db", -300, 300),
            number(object["position"], "position", -0.5, 0.5)};
}

Json parsed_json(std::string_view text) {
    const auto content = trimmed(text);
    if (content.empty()) throw damage("it is empty");
    if (content.find_first_of("{[`/#") != 0)
        throw InputError{
            "is not the JSON that 'spectrad calibrate' writes; entries of your own go under "
            "'table' in the config"};
    try {
        return parse_json(text);
    } catch (const InputError& cause) {
        throw damage(std::string{"it "} + cause.what());
    }
}

CalibrationFile file_in(const Json& root) {
    require_members(root,
                    {"format", "version", "settings", "sample_rate_hz", "baselines", "entries"});
    CalibrationFile file{.sample_rate_hz =
                             number(root["sample_rate_hz"], "sample_rate_hz", 1e-3, 1e12)};
    if (!root["settings"].is_object()) throw damage("'settings' must be an object");
    for (const auto& setting : root["settings"].items()) {
        if (!setting.value().is_string()) throw damage("each of its 'settings' must be text");
        file.settings[setting.key()] = setting.value().get<std::string>();
    }
    for (const auto& object : list(root, "baselines")) {
        auto baseline = baseline_in(object);
        for (const auto& earlier : file.baselines)
            if (same_gain(earlier.gain_db, baseline.gain_db))
                throw damage("it has two baselines for one gain");
        file.baselines.push_back(std::move(baseline));
    }
    for (const auto& object : list(root, "entries")) file.entries.push_back(entry_in(object));
    if (!put_in_order(file.entries)) throw damage("it has two entries for one frequency and gain");
    if (file.baselines.empty() && file.entries.empty()) throw damage("it has no measurement");
    return file;
}

/// A program that respells numbers or sorts members has done no damage, so the checksum may also be
/// that of the same values as they would be written here.
CalibrationFile checked_file_in(std::string_view text) {
    auto root = parsed_json(text);
    if (!root.is_object() || root["format"] != std::string{format_name})
        throw InputError{"is damaged, or is not one that 'spectrad calibrate' wrote"};
    const double given = number(root["version"], "version", 1, 1e6);
    if (given != version)
        throw InputError{fmt::format(
            "has format version {:g}, but this spectrad reads only version {}; use a newer one",
            given, version)};

    if (!root.contains("crc32")) return file_in(root);
    const auto stated = root["crc32"];
    root.erase("crc32");
    auto file = file_in(root);
    const auto fits = [&](std::string_view whole) {
        return stated == checksum_of(whole.substr(0, whole.rfind(checksum_key)));
    };
    if (!fits(text) && !fits(text_of(file)))
        throw damage("its checksum is wrong; if you edited it, take 'crc32' out");
    return file;
}

void require_same(const LevelSettings& then, const LevelSettings& now) {
    const auto spelled = [](const LevelSettings& settings, const std::string& key) {
        const auto found = settings.find(key);
        return found == settings.end() ? "not set" : "'" + printable(found->second) + "'";
    };
    auto either = then;
    either.insert(now.begin(), now.end());
    std::vector<std::string> changes;
    for (const auto& [key, value] : either)
        if (spelled(then, key) != spelled(now, key))
            changes.push_back(fmt::format("{} was {}, and is {}", in_quotes(key),
                                          spelled(then, key), spelled(now, key)));
    if (!changes.empty())
        throw InputError{
            fmt::format("was made with other settings: {}; these need a file of their own",
                        fmt::join(changes, "; "))};
}

double rounded(double value, double parts) { return std::round(value * parts) / parts; }

Json json_of(GainKey gain) { return gain ? Json(*gain) : Json(); }

std::string lines_of(const std::vector<Json>& items) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "\n    " : ",\n    ") + item.dump();
    return text.empty() ? "[]" : "[" + text + "\n  ]";
}

}  // namespace

void LevelRecord::add(const std::string& key, std::string_view text) {
    if (!text.empty()) settings_[printable(key)] = printable(text);
}

void LevelRecord::add_number(const std::string& key, std::optional<double> value) {
    if (value) add(key, fmt::format("{:.15g}", *value));
}

bool put_in_order(std::vector<LevelEntry>& entries) {
    std::ranges::sort(entries, {}, [](const LevelEntry& entry) {
        return std::pair{entry.frequency_hz, entry.gain_db};
    });
    return std::ranges::adjacent_find(entries, [](const LevelEntry& a, const LevelEntry& b) {
               return a.frequency_hz == b.frequency_hz && same_gain(a.gain_db, b.gain_db);
           }) == entries.end();
}

CalibrationFile load_calibration(const std::filesystem::path& path, const LevelSettings& settings) {
    try {
        auto file = checked_file_in(decoded_text(read_small_file(path, largest_file)));
        require_same(file.settings, settings);
        return file;
    } catch (const InputError& cause) {
        throw InputError{
            fmt::format("the calibration file '{}' {}", printable(path.string()), cause.what())};
    }
}

std::string text_of(const CalibrationFile& file) {
    std::vector<Json> baselines, entries;
    for (const auto& baseline : file.baselines) {
        auto shape_db = baseline.shape_db;
        for (auto& db : shape_db) db = rounded(db, 1e3);
        baselines.push_back({{"gain_db", json_of(baseline.gain_db)}, {"shape_db", shape_db}});
    }
    entries.reserve(file.entries.size());
    for (const auto& entry : file.entries)
        entries.push_back({{"frequency_hz", entry.frequency_hz},
                           {"gain_db", json_of(entry.gain_db)},
                           {"offset_db", rounded(entry.offset_db, 1e3)},
                           {"position", rounded(entry.position, 1e5)}});
    const auto body = fmt::format(
        "{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"settings\": {},\n"
        "  \"sample_rate_hz\": {:.15g},\n  \"entries\": {},\n  \"baselines\": {},\n",
        format_name, version, Json(file.settings).dump(), file.sample_rate_hz, lines_of(entries),
        lines_of(baselines));
    return fmt::format("{}  {}: \"{}\"\n}}\n", body, checksum_key, checksum_of(body));
}

}  // namespace spectrad::config
