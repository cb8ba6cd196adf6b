#include "cli/analyze/log_rows.h"

#include <charconv>

#include "analysis/decibels.h"
#include "sources/recordings/calendar.h"

namespace spectrad::cli::analyze {
namespace {

constexpr std::size_t most_levels = std::size_t{1} << 24;
constexpr double highest_hz = 1e13, finest_step_hz = 1e-3;

template <class Number>
std::optional<Number> number_in(std::optional<std::string_view> text) {
    if (!text) return std::nullopt;
    Number number{};
    const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
    if (error != std::errc{} || end != text->data() + text->size()) return std::nullopt;
    return number;
}

/// No power at all is the floor. Windows prints what is not finite as -1.#J or 1.#INF.
std::optional<float> level_in(std::string_view text) {
    const auto level = number_in<float>(text);
    if (level) return *level < 1000 ? std::max(*level, floor_db) : NAN;
    if (text.find("1.#") != std::string_view::npos || text.ends_with("nan(ind)")) return NAN;
    return std::nullopt;
}

/// What a row says of its bins. The step may be rounded, by up to `step_error_hz`.
struct Claim {
    double low_hz, high_hz, step_hz, step_error_hz;
    bool ends_on_last_bin;  ///< Else `high_hz` is a step beyond it.
};

double rounding_of(std::string_view number) {
    const auto point = number.find('.');
    if (point == std::string_view::npos) return 1;
    return 0.5 * std::pow(0.1, static_cast<double>(number.size() - point - 1));
}

/// Nothing if the row has too few or too many levels to be whole.
std::optional<report::Band> band_of(const Claim& claim, std::span<const float> levels) {
    const double span_hz = claim.high_hz - claim.low_hz, steps = span_hz / claim.step_hz;
    const double doubt = steps * std::min(claim.step_error_hz / claim.step_hz, 0.05);
    auto bins = static_cast<std::uint32_t>(levels.size());
    const double surplus = bins - steps;
    if (bins == 0 || surplus < -0.5 - doubt || surplus > 3.5 + doubt) return std::nullopt;
    if (std::abs(surplus) * claim.step_hz <= std::min(1.0, claim.step_hz / 2))
        return report::Band{claim.low_hz, claim.step_hz, bins};

    // osmocom's rtl_power prints its last level twice, and when it crops, up to two more levels
    // than its edges span. They lie evenly about the tuning.
    const auto same = [](float one, float other) { return !(one < other || other < one); };
    const bool repeats = !claim.ends_on_last_bin && surplus > 0.5 - doubt && bins > 1 &&
                         (bins % 2 == 1 || bins == 2) && same(levels[bins - 1], levels[bins - 2]);
    if (repeats) --bins;
    const double spanned = doubt < 0.5 ? std::round(steps) : bins - double(claim.ends_on_last_bin);
    const bool step_is_rounded = spanned > 0 && std::abs(spanned * claim.step_hz - span_hz) > 1;
    const double step_hz = step_is_rounded ? span_hz / spanned : claim.step_hz;
    const std::uint32_t below = bins / 2;
    return report::Band{repeats ? claim.low_hz + span_hz / 2 - below * step_hz : claim.low_hz,
                        step_hz, bins};
}

}  // namespace

std::optional<LogRow> LogRows::next() {
    while (end_ != LogText::End::file) {
        ++line_;
        end_ = LogText::End::comma;
        const std::string first{field().value_or("")};
        const bool is_remark = first.empty() || first.starts_with('#');
        const auto row = is_remark ? std::nullopt : parse(first);
        while (field()) continue;
        // A last row without its newline may have lost digits.
        if (row && end_ == LogText::End::line) return row;
        if (!is_remark && skipped_++ == 0) first_skipped_ = line_;
    }
    return std::nullopt;
}

/// The line's next field that is not empty.
std::optional<std::string_view> LogRows::field() {
    while (end_ == LogText::End::comma) {
        const auto next = text_.next();
        end_ = next.end;
        if (!next.text.empty()) return next.text;
    }
    return std::nullopt;
}

std::optional<LogRow> LogRows::parse(const std::string& first) {
    LogRow row;
    if (!read_stamp(first, row)) return std::nullopt;
    const auto low = number_in<double>(field());
    const auto high = number_in<double>(field());
    const auto step_text = field().value_or("");
    const auto step = number_in<double>(step_text);
    const double step_error_hz = rounding_of(step_text);
    const auto count = number_in<double>(field());
    if (!low || !high || !step || !count || !read_levels()) return std::nullopt;
    if (!(*low >= -highest_hz && *low <= *high && *high <= highest_hz && *step >= finest_step_hz &&
          *step <= highest_hz))
        return std::nullopt;

    const bool is_ka9q = first.find('T') != std::string::npos;
    const auto band = band_of({*low, *high, *step, step_error_hz, is_ka9q}, levels_);
    if (!band) return std::nullopt;
    row.band = *band;
    row.levels = std::span{levels_}.first(band->bins);
    // hackrf_sweep gives a quarter of its FFT in a row, and the edges of the bins.
    if (!row.utc && stamp_.find('.') != std::string::npos && *count == 4.0 * band->bins)
        row.band.start_hz += band->step_hz / 2;
    return row;
}

/// A date and a time; or seconds since 1970 and a filler; or one ISO 8601 field.
bool LogRows::read_stamp(const std::string& first, LogRow& row) {
    const bool alone = first.find('T') != std::string::npos;
    const auto stamp = alone ? first : first + ' ' + std::string{field().value_or("")};
    if (first.find('-') == std::string::npos) {
        row.clock_s = number_in<double>(first).value_or(-1);
        row.utc = true;
        return row.clock_s >= 0 && row.clock_s < latest_time_ns * 1e-9;
    }
    if (stamp != stamp_) {
        try {
            const auto ns = parse_time(stamp).ns;
            const std::int64_t whole_s = ns / second_ns;
            stamp_s_ = static_cast<double>(whole_s) + static_cast<double>(ns % second_ns) / 1e9;
        } catch (const InputError&) {
            return false;
        }
        stamp_ = stamp;
    }
    row.clock_s = stamp_s_;
    row.utc =
        stamp.find_first_of("Z+-", std::string_view{"YYYY-MM-DD"}.size()) != std::string::npos;
    return true;
}

bool LogRows::read_levels() {
    levels_.clear();
    while (const auto text = field()) {
        const auto level = level_in(*text);
        if (!level || levels_.size() == most_levels) return false;
        levels_.push_back(*level);
    }
    return true;
}

}  // namespace spectrad::cli::analyze
