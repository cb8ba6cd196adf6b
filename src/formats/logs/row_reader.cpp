#include "formats/logs/row_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/decibels.h"

namespace spectrad::logs {
namespace {

constexpr std::size_t most_levels = std::size_t{1} << 24;
constexpr double finest_step_hz = 1e-3;
constexpr auto npos = std::string_view::npos;

/// Windows prints what is not finite as -1.#J or 1.#INF, and a spreadsheet makes #NAME? of -inf.
float level_in(std::string_view text) {
    float level = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), level);
    if (error == std::errc{} && end == text.data() + text.size()) return level < 1000 ? level : NAN;
    if (const auto number = number_in(text))
        return *number < 1000 ? static_cast<float>(std::max(*number, -1000.)) : NAN;
    if (text.starts_with('#') || text.find("1.#") != npos || text.ends_with("nan(ind)") ||
        text == "NA" || text == "N/A")
        return NAN;
    throw Damage{text, "is not a level"};
}

std::size_t decimals_of(std::string_view number) {
    for (std::size_t at = number.size(); at > 0; --at)
        if (number[at - 1] == '.' || number[at - 1] == ',') return number.size() - at;
    return 0;
}

double edge_in(std::string_view text) {
    const auto hz = number_in(text);
    // Edges are whole hertz, so 500,000 and 500.000 have their thousands marked.
    const bool grouped = hz && std::abs(*hz) < 1000 && *hz != 0 && decimals_of(text) == 3;
    if (!hz || grouped || !(std::abs(*hz) <= highest_frequency_hz))
        throw Damage{text, "is not a frequency in plain hertz, such as 88000000"};
    return *hz;
}

}  // namespace

bool starts_like_log(Input& input) {
    RowReader rows{input.peek(4096)};
    while (const auto first = rows.next_line()) {
        try {
            // Any table of small numbers has the form of rows from the first days of 1970.
            const auto [stamp, claim] = rows.read_head(*first);
            if (claim.count >= 0 && (!stamp.is_epoch || stamp.clock_s >= 1e8)) return true;
        } catch (const Damage&) {
            continue;
        } catch (const AmbiguousDate&) {
            return true;
        }
    }
    return false;
}

RowReader::RowReader(const std::filesystem::path& path, const std::string& name,
                     std::optional<DateOrder> order)
    : name_{name},
      text_{path, name},
      stamps_{order, [this, path] {
                  return RowReader{path, name_, std::nullopt}.order_in_any_date();
              }} {}

RowReader::RowReader(std::string_view start)
    : text_{start}, stamps_{std::nullopt, [] { return DateOrder::dmy; }} {}

std::optional<LogRow> RowReader::next() {
    while (const auto first = next_line()) {
        try {
            if (const auto row = parse(*first)) return row;
            ++without_data_;
        } catch (const Damage& damage) {
            while (field()) continue;
            const bool is_heading =
                !last_row_ && (fields_ < 6 || first->find_first_of("0123456789") == npos);
            if (!is_heading && skipped_++ == 0)
                first_damage_ = fmt::format("line {}: {}", line_, damage.what());
        } catch (const AmbiguousDate& error) {
            throw InputError{fmt::format("{}, line {}: {}", name_, line_, error.what())};
        }
    }
    return std::nullopt;
}

std::optional<std::string> RowReader::next_line() {
    for (;;) {
        while (field()) continue;
        if (end_ == FieldReader::End::file) return std::nullopt;
        ++line_;
        end_ = FieldReader::End::separator;
        fields_ = 0;
        if (const auto first = field(); first && !first->starts_with('#'))
            return std::string{*first};
    }
}

/// The line's next field that is not empty.
std::optional<std::string_view> RowReader::field() {
    while (end_ == FieldReader::End::separator) {
        const auto next = text_.next();
        end_ = next.end;
        if (next.text.empty()) continue;
        ++fields_;
        return next.text;
    }
    return std::nullopt;
}

std::optional<DateOrder> RowReader::order_in_any_date() {
    std::string last;
    while (const auto first = next_line()) {
        if (*first == last) continue;
        if (const auto order = order_shown_by(*first)) return order;
        last = *first;
    }
    return std::nullopt;
}

/// Nothing if it has no level. Throws Damage.
std::optional<LogRow> RowReader::parse(const std::string& first) {
    const auto [stamp, claim] = read_head(first);
    const bool ends_well = read_levels();
    if (end_ == FieldReader::End::file) {
        // Editors leave out the last newline, but so does a writer that was cut off.
        const bool shorter = last_row_ && levels_.size() + blanks_.size() < last_row_->second &&
                             claim.steps() == last_row_->first.steps() &&
                             claim.count != static_cast<double>(levels_.size());
        if (!ends_well || shorter) throw Damage{"the last row breaks off"};
        std::erase(blanks_, levels_.size());
    }
    restore_blanks(claim, blanks_, levels_);
    const auto band = band_of(claim, levels_);
    if (!band)
        throw Damage{fmt::format("it has {} levels, where its edges and step make {:.0f}",
                                 levels_.size(), claim.steps())};
    last_row_ = {claim, levels_.size()};

    // One bin without power is at the floor. A whole hop without it was not heard.
    const auto levels = std::span{levels_}.first(band->bins);
    if (std::ranges::none_of(levels, [](float level) { return std::isfinite(level); }))
        return std::nullopt;
    for (float& level : levels) level = std::max(level, floor_db);
    const double weight = claim.count >= 1 && claim.count < 1e18 ? claim.count : 1;
    return LogRow{stamp.clock_s, stamp.utc, *band, weight, levels};
}

std::pair<LogStamp, Claim> RowReader::read_head(const std::string& first) {
    const auto column = [this] {
        if (const auto text = field()) return *text;
        throw Damage{"it has fewer than seven columns"};
    };
    const auto second = column();
    // A date that was kept as an instant has a midnight of its own, ahead of the time's column.
    const bool whole = is_whole_stamp(first) && second.find(':') == npos;
    const auto stamp = stamps_.read(first, whole ? "" : second);
    const auto t = first.find('T');
    Claim claim{.ends_on_last_bin = whole && (t == 8 || t == 10),
                .has_decimal_time = !stamp.utc && stamp.clock_s != std::floor(stamp.clock_s)};
    claim.low_hz = edge_in(whole ? second : column());
    claim.high_hz = edge_in(column());
    if (claim.high_hz < claim.low_hz) throw Damage{"its high edge is below its low one"};

    const auto step = column();
    claim.step_hz = number_in(step).value_or(0);
    const auto decimals = static_cast<double>(decimals_of(step));
    claim.step_error_hz = decimals == 0 ? 1 : 0.5 * std::pow(0.1, decimals);
    if (!(claim.step_hz >= finest_step_hz && claim.step_hz <= highest_frequency_hz))
        throw Damage{step, "is not the width of a bin in plain hertz"};

    const auto count = column();
    claim.count = number_in(count).value_or(NAN);
    // With this column emptied, the first level would stand in its place.
    if (claim.count != std::floor(claim.count)) throw Damage{count, "is not a count of samples"};
    return {stamp, claim};
}

/// False if the last level seems to have lost digits: the others all have more decimals.
bool RowReader::read_levels() {
    levels_.clear();
    blanks_.clear();
    std::size_t fewest = npos, most = 0, last = npos;
    while (end_ == FieldReader::End::separator) {
        const auto [text, end] = text_.next();
        end_ = end;
        if (levels_.size() + blanks_.size() == most_levels) throw Damage{"it has too many levels"};
        if (text.empty()) {
            blanks_.push_back(levels_.size());
            continue;
        }
        ++fields_;
        if (!std::isfinite(levels_.emplace_back(level_in(text)))) continue;
        const auto decimals = decimals_of(text);
        if (end == FieldReader::End::file) {
            last = decimals;
        } else {
            fewest = std::min(fewest, decimals);
            most = std::max(most, decimals);
        }
    }
    return fewest != most || last >= most;
}

}  // namespace spectrad::logs
