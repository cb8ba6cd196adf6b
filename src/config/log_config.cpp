#include "config/log_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/text.h"

namespace spectrad::config {
namespace {

/// A number and the letters after it, in lower case: "1.5 GiB" is "1.5" and "gib".
std::pair<std::string, std::string> number_and_unit(const Value& value) {
    const auto text = lower_case(trimmed(value.text()));
    const auto unit = text.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1;
    return {text.substr(0, unit), text.substr(unit)};
}

double number_in(const Value& value, const std::string& digits) {
    try {
        return parse_quantity(digits, Quantity::number);
    } catch (const InputError& cause) {
        throw value.error(fmt::format("cannot be read: {}", cause.what()));
    }
}

std::uint64_t read_size(const Value& value) {
    auto [digits, unit] = number_and_unit(value);
    if (unit.ends_with('b')) unit.pop_back();
    const bool binary = unit.size() == 2 && unit.ends_with('i');
    if (binary) unit.pop_back();
    const auto prefix = std::string_view{"kmgt"}.find(unit);
    if (digits.empty() || unit.size() > 1 || prefix == std::string_view::npos)
        throw value.error("must be a size, such as 500 MB or 2 GiB, not " +
                          in_quotes(value.text()));
    const double power = unit.empty() ? 0 : static_cast<double>(prefix + 1);
    const double bytes = number_in(value, digits) * std::pow(binary ? 1024 : 1000, power);
    // Taken as bytes, a number that was meant as megabytes would have all old files deleted.
    if (number_and_unit(value).second.empty() && bytes < 1e6)
        throw value.error(fmt::format("needs a unit: write {0} MB, or {0} B", printable(digits)));
    if (bytes < 4000 || bytes > 1e18)
        throw value.error("must be from 4 kB to a million TB, not " + in_quotes(value.text()));
    return static_cast<std::uint64_t>(std::llround(bytes));
}

std::int64_t read_period(const Value& value) {
    constexpr std::int64_t day_s = 86'400;
    const auto [digits, unit] = number_and_unit(value);
    constexpr std::array<Named<std::int64_t>, 3> periods{
        {{"hour", 3600}, {"day", day_s}, {"week", 7 * day_s}}};
    if (digits.empty()) return value.choice_in(periods);
    const auto* const period = std::ranges::find_if(periods, [&word = unit](const auto& known) {
        return word == known.name.substr(0, 1) || word == known.name ||
               word == std::string{known.name} + 's';
    });
    const double seconds = period != periods.end()
                               ? number_in(value, digits) * static_cast<double>(period->value)
                               : value.quantity(Quantity::duration);
    if (seconds < 1 || seconds > 366 * day_s || std::abs(seconds - std::round(seconds)) > 1e-6)
        throw value.error("must be whole seconds, from 1 s to 366 d, not " +
                          in_quotes(value.text()));
    return std::llround(seconds);
}

std::string whole_path(const std::filesystem::path& path) {
    // Without the disk, which may hang. Links that lead to one file are caught by its lock.
    return std::filesystem::absolute(path).lexically_normal().string();
}

std::string read_path(const Value& value, const std::filesystem::path& folder) {
    const auto& text = value.text();
    if (text == "-" || text == "/dev/stdout") return "-";
    if (text.starts_with("~/")) throw value.error("starts with '~', which only a shell expands");
    auto path = whole_path(folder / text);
    if (path.ends_with('/')) throw value.error("must name a file, not a folder");
    if (path.ends_with(".gz"))
        throw value.error("ends in .gz, but a log is plain text; compress its old files instead");
    return path;
}

void read_rotation(const Section& section, LogSettings& log) {
    for (const auto* key : {"rotate_every", "rotate_size", "max_size", "sync_every"})
        if (const auto value = section.find(key); value && log.path == "-")
            throw value->error("is for a file, not for standard output");
    if (const auto value = section.find("rotate_every")) log.rotate_every_s = read_period(*value);
    if (const auto value = section.find("rotate_size")) log.rotate_bytes = read_size(*value);
    if (const auto value = section.find("max_size")) {
        const auto most = read_size(*value);
        if (log.rotate_bytes > most / 2)
            throw value->error(
                "must be at least twice 'rotate_size', since whole files are deleted");
        log.most_bytes = most;
        log.rotate_bytes = log.rotate_bytes.value_or(most / 8);
    }
    if (const auto value = section.find("sync_every"))
        log.sync_every_s = value->quantity(Quantity::duration, 0, 86'400);
}

}  // namespace

LogConfig read_log(const Section& section, LogFormat format, const std::filesystem::path& folder) {
    const auto path = section.require("path");
    LogSettings log{.format = format, .path = read_path(path, folder), .utc = section.flag("utc")};
    read_rotation(section, log);
    return {log, path.origin()};
}

void check_logs(const std::vector<PipelineConfig>& pipelines) {
    std::map<std::string, std::string> users;
    for (const auto& pipeline : pipelines)
        if (const auto file = pipeline.source.options->recording())
            users[whole_path(*file)] = fmt::format("the source of '{}'", pipeline.settings.name);
    for (const auto& pipeline : pipelines) {
        for (const auto& log : pipeline.logs) {
            const auto [user, is_new] = users.emplace(
                log.settings.path, fmt::format("a log of '{}'", pipeline.settings.name));
            if (!is_new)
                throw log.origin.error(fmt::format("{} is already {}; a log needs its own 'path'",
                                                   printable(log.settings.path), user->second));
        }
    }
}

}  // namespace spectrad::config
