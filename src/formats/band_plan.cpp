#include "formats/band_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/files.h"
#include "core/text.h"
#include "formats/number_table.h"

namespace spectrad {
namespace {

constexpr std::size_t most_plan_bytes = 1 << 20, most_bands = 10'000, longest_label = 200;

/// A row of cells that hold any text, quoted as RFC 4180 has it. A log's reader will not do, since
/// it takes a long quotation for a whole row.
struct PlanRow {
    std::vector<std::string> cells;  ///< Up to the last that is not empty.
    int line = 0, next_line = 1;
    bool unclosed = false;

    /// Takes the next from `text`. False at its end.
    bool take(std::string_view& text, char separator) {
        if (text.empty()) return false;
        line = next_line++;
        cells.assign(1, "");
        bool quoted = false, blank = true;
        while (!text.empty()) {
            const char letter = text.front();
            text.remove_prefix(1);
            if (letter == '\n' && !quoted) break;
            if (letter == '"' && quoted && text.starts_with('"')) {
                text.remove_prefix(1);
                cells.back() += letter;
            } else if (letter == '"' && (quoted || blank)) {
                quoted = !quoted;
            } else if (letter == separator && !quoted) {
                cells.emplace_back();
                blank = true;
            } else {
                next_line += letter == '\n';
                cells.back() += letter == '\n' || letter == '\t' ? ' ' : letter;
                blank = blank && cells.back().back() == ' ';
            }
        }
        unclosed = quoted;
        while (!cells.empty() && trimmed(cells.back()).empty()) cells.pop_back();
        return true;
    }

    std::string_view cell(std::size_t column) const {
        return column < cells.size() ? trimmed(cells[column]) : "";
    }
    bool has_number_in(std::size_t column) const {
        auto text = cell(column);
        if (text.starts_with("\u2212")) text.remove_prefix(3);
        const auto digit = text.find_first_not_of("+-.");
        return digit != text.npos && std::isdigit(static_cast<unsigned char>(text[digit]));
    }
    std::size_t first_filled() const {
        std::size_t column = 0;
        while (column < cells.size() && cell(column).empty()) ++column;
        return column;
    }
};

/// That which parts the most rows into three cells with two numbers side by side. Commas come last,
/// since they may be decimal marks.
char separator_of_plan(std::string_view text) {
    char best = ',';
    std::size_t most = 0;
    for (const char separator : {';', '\t', '|', ','}) {
        std::size_t count = 0;
        auto rest = text;
        for (PlanRow row; row.take(rest, separator);) {
            std::size_t at = 0;
            while (at < row.cells.size() && !(row.has_number_in(at) && row.has_number_in(at + 1)))
                ++at;
            count += at < row.cells.size() && row.cells.size() > 2;
        }
        if (count > most) best = separator;
        most = std::max(most, count);
    }
    return best;
}

struct PlanColumns {
    std::vector<std::string> names;
    std::size_t start = 0, stop = 1, label = 2;

    /// If the row names them.
    static std::optional<PlanColumns> named_by(const PlanRow& row) {
        std::vector<std::string> names;
        for (const auto& cell : row.cells) {
            auto& name = names.emplace_back(plain_name(cell));
            for (const std::string_view word : {"frequency", "freq"})
                if (name.starts_with(word)) name.erase(0, word.size());
        }
        const auto start = column_named(names, {"start", "from", "low", "begin", "min"});
        const auto stop = column_named(names, {"stop", "end", "to", "high", "upper", "max"});
        auto label = column_named(names, {"label"});
        if (!label) label = column_named(names, {"name", "desc", "service", "use", "usage"});
        if (!start || !stop) {
            // In another language, they may still tell their unit.
            const auto first = row.first_filled();
            if (names.size() < first + 3 || !names[first].ends_with("hz") ||
                !names[first + 1].ends_with("hz") || row.has_number_in(first) ||
                row.has_number_in(first + 1))
                return std::nullopt;
            return PlanColumns{names, first, first + 1, first + 2};
        }
        const auto after = std::max(*start, *stop) + 1;
        if (!label) label = after < names.size() || std::min(*start, *stop) == 0 ? after : 0;
        return PlanColumns{names, *start, *stop, *label};
    }

    double hz(const PlanRow& row, std::size_t column, char separator) const {
        const auto cell = row.cell(column);
        const std::string_view name = column < names.size() ? std::string_view{names[column]} : "";
        const double hz = frequency_in(cell, name);
        const auto refusal = [&](std::string_view why) {
            return InputError{fmt::format("'{}' {}", printable(cell.substr(0, 60)), why)};
        };
        const auto comma = cell.find(',');
        if (separator == ',' && comma != cell.npos &&
            std::min(cell.find_first_not_of("0123456789", comma + 1), cell.size()) == comma + 4)
            throw refusal("may have a mark between thousands; leave that out, or write a point");
        const bool has_unit =
            name.ends_with("hz") || !std::isdigit(static_cast<unsigned char>(cell.back()));
        if (!has_unit && std::abs(hz) < 10'000 && hz != std::round(hz))
            throw refusal("would be in hertz; give a unit, as in 433.05M or the header start_mhz");
        if (std::abs(hz) > highest_frequency_hz) throw refusal("is too high a frequency");
        return hz;
    }

    BandLabel band(const PlanRow& row, char separator) const {
        if (row.cell(start).empty() || row.cell(stop).empty())
            throw InputError{"it must be start,stop,label, as in 433.05M,434.79M,ISM"};
        const FrequencyRange band{hz(row, start, separator), hz(row, stop, separator)};
        if (band.span_hz() < 0) throw InputError{"its stop is below its start"};
        auto text = label < row.cells.size() ? row.cells[label] : "";
        // A label in the last column may have been typed without quotes around its commas.
        if (separator == ',' && label > std::max(start, stop) && label + 1 >= names.size())
            for (auto column = label + 1;
                 column < row.cells.size() && row.cells[column].starts_with(' '); ++column)
                text += separator + row.cells[column];
        std::ranges::replace(text, '\t', ' ');
        if (trimmed(text).empty()) throw InputError{"it has no label"};
        if (trimmed(text).size() > longest_label)
            throw InputError{fmt::format("its label has over {} bytes", longest_label)};
        return {band, printable(trimmed(text))};
    }
};

}  // namespace

std::vector<BandLabel> read_band_plan(const std::filesystem::path& path) {
    const auto name = fmt::format("the band plan '{}'", printable(path.native()));
    std::string text;
    try {
        text = decoded_text(read_small_file(path, most_plan_bytes));
    } catch (const InputError& cause) {
        throw InputError{name + ' ' + cause.what()};
    }

    const char separator = separator_of_plan(text);
    std::vector<BandLabel> bands;
    std::optional<PlanColumns> columns;
    std::string_view rest = text;
    for (PlanRow row; row.take(rest, separator);) try {
            if (row.unclosed) throw InputError{"its quote is never closed"};
            const auto first = row.first_filled();
            if (auto named = PlanColumns::named_by(row);
                named && !row.has_number_in(named->start) &&
                !(columns && row.has_number_in(columns->start))) {
                columns = std::move(named);
                continue;
            }
            const auto here = columns.value_or(PlanColumns{{}, first, first + 1, first + 2});
            // A label in the first column may start like a remark.
            const bool has_label_first = here.label == first && row.has_number_in(here.start);
            if (row.cells.empty() || (starts_remark(row.cell(first)) && !has_label_first)) continue;
            // Titles stand above the bands, and between them.
            const int numbers = row.has_number_in(here.start) + row.has_number_in(here.stop);
            const auto filled = row.cells.size() - first;
            if (bands.empty() && !columns ? numbers == 0 || filled < 3 - (numbers == 2 ? 1U : 0U)
                                          : numbers == 0 && filled == 1)
                continue;
            if (bands.size() == most_bands)
                throw InputError{fmt::format("there are over {} bands", most_bands)};
            bands.push_back(here.band(row, separator));
        } catch (const InputError& cause) {
            throw InputError{fmt::format("{}, line {}: {}", name, row.line, cause.what())};
        }
    if (bands.empty())
        throw InputError{name + " has no row of start,stop,label, such as 433.05M,434.79M,ISM"};
    std::ranges::stable_sort(bands, {}, [](const auto& one) { return one.band.start_hz; });
    return bands;
}

}  // namespace spectrad
