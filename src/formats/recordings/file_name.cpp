#include "formats/recordings/file_name.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "formats/recordings/bytes.h"
#include "formats/recordings/calendar.h"

namespace spectrad {
namespace {

using Fields = std::vector<std::string_view>;
bool all_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

Fields split(std::string_view text, std::string_view separators) {
    Fields fields;
    for (auto end = text.find_first_of(separators); end != std::string::npos;
         end = text.find_first_of(separators)) {
        fields.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    fields.push_back(text);
    return fields;
}

enum class Zone { utc, local };

/// The first time in the name that is not part of a longer number, by the first pattern with one.
std::optional<Fact<std::int64_t>> find_time(std::string_view name,
                                            std::initializer_list<std::string_view> patterns,
                                            Zone zone, std::string origin) {
    if (zone == Zone::local) origin += ", taken as this machine's time";
    for (const auto pattern : patterns) {
        for (std::size_t at = 0, end = pattern.size(); end <= name.size(); ++at, ++end) {
            const auto time = match_time(name.substr(at, pattern.size()), pattern);
            if (!time || (at > 0 && is_digit(name[at - 1]))) continue;
            if (end < name.size() && is_digit(name[end])) continue;
            if (const auto ns = zone == Zone::utc ? from_utc(*time) : from_local(*time))
                return {{*ns, origin}};
        }
    }
    return std::nullopt;
}

std::optional<Fact<std::int64_t>> find_utc_time(std::string_view name, const std::string& origin) {
    return find_time(name,
                     {"YYYYMMDD?hhmmssz", "YYYYMMDD?hhmmss.fffz", "YYYY-MM-DD?hh?mm?ssz",
                      "YYYY-MM-DD?hh?mm?ss.fffz"},
                     Zone::utc, origin);
}

/// gqrx_20240517_093000_433920000_1800000_fc
std::optional<NameFacts> as_gqrx(std::string_view stem) {
    const auto fields = split(stem, "_ ");
    if (fields.size() < 4 || fields[0] != "gqrx" || !all_digits(fields[3])) return std::nullopt;
    const std::string origin = "file name (gqrx)";
    NameFacts found;
    found.facts.start_time_ns = find_time(stem, {"YYYYMMDD_hhmmss"}, Zone::utc, origin);
    if (!found.facts.start_time_ns) return std::nullopt;
    found.facts.center_hz = hertz(fields[3], is_frequency, origin);
    found.written_in_utc = true;
    found.audio = fields.size() == 4;
    if (fields.size() > 5 && all_digits(fields[4]) && fields[5] == "fc") {
        found.facts.sample_rate_hz = hertz(fields[4], is_sample_rate, origin);
        found.facts.format = {parse_sample_type("cf32"), origin};
    }
    return found;
}

/// rtl-sdr-20240517_093000-433_92mhz-2msps-2mhz, where the last part is the bandwidth.
std::optional<NameFacts> as_urh(std::string_view stem) {
    const std::string origin = "file name (URH)";
    const auto quantity = [&](std::string_view field, std::string_view unit, bool (*fits)(double)) {
        return field.ends_with(unit) ? hertz(urh_quantity(field), fits, origin) : std::nullopt;
    };
    const auto fields = split(stem, "-");
    for (std::size_t at = 0; at + 1 < fields.size(); ++at) {
        NameFacts found;
        found.facts.center_hz = quantity(fields[at], "hz", is_frequency);
        if (!found.facts.center_hz) continue;
        const auto rate = fields[at + 1].substr(0, fields[at + 1].find("sps") + 3);
        found.facts.sample_rate_hz = quantity(rate, "sps", is_sample_rate);
        if (!found.facts.sample_rate_hz) continue;
        // In 868.1mhz-125khz-1msps, what stands before the rate is a bandwidth.
        if (found.facts.center_hz->value <= found.facts.sample_rate_hz->value &&
            from_tokens(stem).loose_hz.size() > 1)
            return std::nullopt;
        found.facts.start_time_ns = find_time(stem, {"YYYYMMDD_hhmmss"}, Zone::local, origin);
        return found;
    }
    return std::nullopt;
}

/// 20200813t065220z_77500_station_iq
std::optional<NameFacts> as_kiwi(std::string_view stem) {
    const auto fields = split(stem, "_");
    if (fields.size() < 3 || !all_digits(fields[1])) return std::nullopt;
    const std::string origin = "file name (KiwiSDR)";
    NameFacts found;
    found.facts.start_time_ns = find_utc_time(fields[0], origin);
    found.facts.center_hz = hertz(fields[1], is_frequency, origin);
    const auto mode = fields.back();
    if (!found.facts.start_time_ns || !mode.starts_with("iq")) return std::nullopt;
    return found;
}

/// hdsdr_20240517_093000z_7100khz_rf, and SDR++'s baseband_7100000hz_09-30-00_17-05-2024
std::optional<NameFacts> as_wav_recorder(std::string_view stem) {
    constexpr std::array<Named<std::string_view>, 6> programs{{{"sdrsharp", "SDR#"},
                                                               {"hdsdr", "HDSDR"},
                                                               {"sdruno", "SDRuno"},
                                                               {"hackrf", "hackrf_transfer"},
                                                               {"baseband", "SDR++"},
                                                               {"audio", "SDR++"}}};
    const auto fields = split(stem, "_ ");
    const auto* program = std::ranges::find(programs, fields[0], &Named<std::string_view>::name);
    if (program == programs.end()) return std::nullopt;
    const auto origin = "file name (" + std::string{program->value} + ")";

    NameFacts found;
    auto& start = found.facts.start_time_ns;
    start = find_utc_time(stem, origin);
    if (!start)
        start = find_time(stem, {"YYYYMMDD_hhmmss", "hh-mm-ss_DD-MM-YYYY"}, Zone::local, origin);
    if (!start) return std::nullopt;
    for (const auto field : fields) {
        const auto at = static_cast<std::size_t>(field.data() - stem.data());
        if (field.ends_with("hz") && !found.facts.center_hz && !may_be_decimals(stem, at))
            found.facts.center_hz = hertz(field, is_frequency, origin);
        if (field == "af" || (field == "audio" && field == fields[0])) found.audio = true;
    }
    return found;
}

/// 2024-05-17_09-30-00_2400000sps_137100000hz, in UTC, perhaps with milliseconds.
std::optional<NameFacts> as_satdump(std::string_view stem) {
    const auto fields = split(stem, "_ ");
    const auto whole = [](std::string_view field, std::string_view unit) {
        return field.ends_with(unit) && all_digits(field.substr(0, field.size() - unit.size()));
    };
    const auto rate = std::ranges::adjacent_find(
        fields, [&](auto one, auto next) { return whole(one, "sps") && whole(next, "hz"); });
    if (rate == fields.end()) return std::nullopt;
    const std::string origin = "file name (SatDump)";
    NameFacts found;
    found.facts.sample_rate_hz = hertz(rate[0], is_sample_rate, origin);
    found.facts.center_hz = hertz(rate[1], is_frequency, origin);
    found.facts.start_time_ns =
        find_time(stem, {"YYYY-MM-DD_hh-mm-ss-fff", "YYYY-MM-DD_hh-mm-ss"}, Zone::utc, origin);
    found.written_in_utc = found.facts.start_time_ns.has_value();
    return found;
}

/// name-f4.339200e+08-s2.000000e+06-t20240517093000
std::optional<NameFacts> as_osmocom(std::string_view stem) {
    const std::string origin = "file name (osmocom_fft)";
    NameFacts found;
    for (const auto field : split(stem, "-_ ")) {
        if (field.find("e+") == std::string::npos) continue;
        if (field[0] == 'f') found.facts.center_hz = hertz(field.substr(1), is_frequency, origin);
        if (field[0] == 's')
            found.facts.sample_rate_hz = hertz(field.substr(1), is_sample_rate, origin);
    }
    if (!found.facts.center_hz && !found.facts.sample_rate_hz) return std::nullopt;
    found.facts.start_time_ns = find_time(stem, {"YYYYMMDDhhmmss"}, Zone::local, origin);
    return found;
}

/// sigdigger_20240517_093000z_250000_433920000_float32_iq; older versions leave out the time.
std::optional<NameFacts> as_sigdigger(std::string_view stem) {
    const auto fields = split(stem, "_ ");
    const auto type = std::ranges::find(fields, "float32");
    if (stem.find("sigdigger_") == std::string::npos || type == fields.end() ||
        type - fields.begin() < 3 || !all_digits(type[-2]) || !all_digits(type[-1]))
        return std::nullopt;
    const std::string origin = "file name (SigDigger)";
    return NameFacts{.facts = {.format = {{parse_sample_type("cf32"), origin}},
                               .sample_rate_hz = hertz(type[-2], is_sample_rate, origin),
                               .center_hz = hertz(type[-1], is_frequency, origin),
                               .start_time_ns = find_utc_time(stem, origin)}};
}

/// 17-may-2024 093000.798 401.774mhz
std::optional<NameFacts> as_sdr_console(std::string_view stem) {
    NameFacts found;
    found.facts.start_time_ns = find_time(stem, {"DD-NNN-YYYY?hhmmss.fff", "DD-NNN-YYYY?hhmmss"},
                                          Zone::local, "file name (SDR Console)");
    return found.facts.start_time_ns ? std::optional{found} : std::nullopt;
}

/// Extensions that mean IQ only to one writer: to sox and rtl_433, .s16 is real.
std::string_view own_extension(std::string_view stem, std::string_view extension) {
    if (extension == "c8") return "cs8";
    if (extension == "c16") return "cs16";
    for (const std::string_view name : {"cu8", "cs8", "cs16", "cf32"})
        if (extension == name.substr(1) && as_satdump(stem)) return name;
    return extension;
}

/// The extension, or else a word such as "cs16" elsewhere in the name.
std::optional<Fact<SampleType>> type_in(std::string_view stem, std::string_view extension) {
    if (const auto type = find_sample_type(own_extension(stem, extension)))
        return {{*type, "file extension"}};
    std::optional<Fact<SampleType>> found;
    if (extension == "data") found = {parse_sample_type("cu8"), "file extension"};
    const auto words = split(stem, "_-. ");
    for (std::size_t at = 0; at < words.size(); ++at) {
        // In the middle of a name, "complex" and "rf32" are as likely to mean something else.
        if (!words[at].starts_with('c') || words[at] == "complex") continue;
        auto type = find_sample_type(words[at]);
        if (!type) continue;
        const bool big = at + 1 < words.size() && words[at + 1] == "be";
        type->big_endian = big && type->number_bytes > 1;
        found = {*type, std::string{plain_origin}};
    }
    return found;
}

void find_written_time(std::string_view stem, NameFacts& found) {
    auto time = find_utc_time(stem, {});
    if (time) found.written_in_utc = true;
    if (!time)
        time = find_time(stem,
                         {"YYYYMMDD_hhmmss", "YYYYMMDDthhmmss", "hh-mm-ss_DD-MM-YYYY",
                          "YYYY-MM-DD_hh-mm-ss", "DD-NNN-YYYY?hhmmss"},
                         Zone::utc, {});
    if (time) found.written_time_ns = time->value;
}

}  // namespace

NameFacts read_file_name(std::string_view name) {
    const auto lower = lower_case(trimmed(name));
    auto dot = std::min(lower.rfind('.'), lower.size());
    if (dot + 1 < lower.size() && is_digit(lower[dot + 1])) dot = lower.size();  // A decimal point.
    const auto stem = std::string_view{lower}.substr(0, dot);
    const auto extension = std::string_view{lower}.substr(std::min(dot + 1, lower.size()));

    std::optional<NameFacts> known;
    for (const auto pattern : {as_gqrx, as_sigdigger, as_osmocom, as_urh, as_kiwi, as_wav_recorder,
                               as_satdump, as_sdr_console})
        if (!known) known = pattern(stem);
    const auto loose = from_tokens(name);
    auto found = known ? *std::move(known) : loose;
    if (!found.facts.center_hz) {
        found.warnings = loose.warnings;
        found.loose_hz = loose.loose_hz;
    }
    find_written_time(stem, found);
    found.facts.fill_from(loose.facts);
    if (auto type = type_in(stem, extension)) found.facts.format = std::move(type);
    if (!found.facts.start_time_ns)
        found.facts.start_time_ns = find_utc_time(stem, std::string{plain_origin});
    return found;
}

}  // namespace spectrad
