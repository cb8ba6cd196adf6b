#include "formats/number_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/text.h"
#include "core/units.h"

namespace spectrad {
namespace {

constexpr std::size_t most_columns = 64, most_title_lines = 100;

/// With a point for a decimal comma, and a hyphen for a typographer's minus.
std::string respelled(std::string_view cell) {
    constexpr std::string_view minus = "\u2212";
    std::string text{cell};
    if (text.starts_with(minus)) text.replace(0, minus.size(), "-");
    if (std::ranges::count(text, ',') == 1 && text.find('.') == text.npos)
        text[text.find(',')] = '.';
    return text;
}

double level_in(std::string_view cell) {
    const auto text = lower_case(respelled(cell));
    if (text.empty() || text == "nan" || text == "-nan") return NAN;
    if (text == "inf" || text == "-inf") return text == "inf" ? HUGE_VAL : -HUGE_VAL;
    return parse_quantity(text, Quantity::decibels);
}

bool looks_numeric(const std::string& cell) {
    const auto text = lower_case(respelled(cell));
    const auto digit = text.find_first_not_of("+-.");
    return text == "nan" || text == "-inf" ||
           (digit != text.npos && std::isdigit(static_cast<unsigned char>(text[digit])) &&
            text.find_first_of(":/") == text.npos);
}

/// Empty unless they are several, and one of them tells of a frequency or a level.
std::vector<std::string> names_in(const std::vector<std::string>& cells) {
    std::vector<std::string> names;
    for (const auto& cell : cells) {
        if (cell == "#" && names.empty()) continue;
        // Blanks have parted a unit from its name.
        if (names.empty() || cell.find_first_of("([") != 0) names.emplace_back();
        names.back() += plain_name(cell);
    }
    const bool has_unit = std::ranges::any_of(
        names, [](const auto& name) { return name.ends_with("hz") || !unit_in(name).empty(); });
    if (std::ssize(names) - std::ranges::count(names, "") < 2) return {};
    if (!has_unit && !column_named(names, {"freq", "offset"})) return {};
    return names;
}

}  // namespace

std::string_view unit_in(std::string_view name) {
    for (const std::string_view unit : {"dB", "dBc", "dBr", "dBFS", "dBm", "dBFS/Hz", "dBm/Hz"}) {
        auto plain = plain_name(unit);
        if (name.ends_with(plain)) return unit;
        if (plain.ends_with("hz") && name.ends_with(plain.insert(plain.size() - 2, "per")))
            return unit;
    }
    return {};
}

bool starts_remark(std::string_view cell) {
    const bool is_error =
        cell == "#N/A" || (cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") == cell.npos &&
                           (cell.ends_with('!') || cell.ends_with('?')));
    return cell.starts_with('#') && !is_error;
}

double frequency_in(std::string_view cell, std::string_view column_name) {
    auto text = respelled(cell);
    if (!text.empty() && std::isdigit(static_cast<unsigned char>(text.back())))
        for (const auto* const unit : {"khz", "mhz", "ghz"})
            if (column_name.ends_with(unit)) text += unit;
    return parse_quantity(text, Quantity::frequency);
}

std::string plain_name(std::string_view name) {
    auto plain = lower_case(name);
    std::erase_if(plain, [](unsigned char letter) { return !std::isalnum(letter); });
    return plain;
}

std::optional<std::size_t> column_named(const std::vector<std::string>& names,
                                        std::initializer_list<std::string_view> starts) {
    for (std::size_t column = 0; column < names.size(); ++column)
        for (const auto start : starts)
            if (names[column].starts_with(start)) return column;
    return std::nullopt;
}

NumberTable::NumberTable(const std::filesystem::path& path)
    : name_{fmt::format("'{}'", printable(path.native()))}, fields_{path, name_, 1} {
    std::optional<InputError> torn_row;
    while (line_ < most_title_lines && read_line()) {
        const auto numbers = std::ranges::count_if(cells_, looks_numeric);
        const auto filled = std::ssize(cells_) - std::ranges::count(cells_, "");
        if (!starts_remark(cells_.front()) && numbers > 0) {
            // Under a line of names, what holds a number is a row, however damaged.
            const bool named = !names_.empty() && names_.size() <= cells_.size();
            if (named ? numbers * 2 >= filled || looks_numeric(cells_.front())
                      : numbers > 1 && numbers * 2 > filled) {
                if (torn_row) throw InputError{*torn_row};
                if (!named) names_.clear();
                columns_ = named ? names_.size() : used_cells();
                return;
            }
            if (filled == 2) torn_row = refusal("it is neither two numbers nor their names");
            continue;
        }
        cells_.resize(used_cells());
        if (auto names = names_in(cells_); !names.empty() && numbers == 0) {
            names_ = std::move(names);
            torn_row.reset();
        }
    }
    throw InputError{name_ + " is not a table: it has no row of numbers"};
}

bool NumberTable::next() {
    while (std::exchange(before_first_, false) || read_line()) {
        if (starts_remark(cells_.front())) continue;
        // As when a comma both parts the cells and stands in a number.
        if (used_cells() > columns_)
            throw refusal(fmt::format("it has {} cells, and not {}", used_cells(), columns_));
        return true;
    }
    if (fields_.truncated()) throw InputError{name_ + " is cut short"};
    return false;
}

std::size_t NumberTable::used_cells() const {
    auto count = cells_.size();
    while (count > 0 && cells_[count - 1].empty()) --count;
    return count;
}

/// The next that is not empty.
bool NumberTable::read_line() {
    while (!ended_) {
        ++line_;
        split();
        if (used_cells() > 0) return true;
    }
    return false;
}

void NumberTable::split() {
    using End = logs::FieldReader::End;
    cells_.clear();
    for (auto end = End::separator; end == End::separator;) {
        const auto field = fields_.next();
        if (cells_.size() == most_columns)
            throw refusal(fmt::format("it has over {} columns", most_columns));
        cells_.emplace_back(field.text);
        end = field.end;
        ended_ = end == End::file;
    }
}

std::string_view NumberTable::text(std::size_t column) const {
    if (column >= cells_.size()) throw refusal(fmt::format("it has no column {}", column + 1));
    return cells_[column];
}

double NumberTable::hz(std::size_t column) const {
    const auto cell = text(column);
    try {
        return frequency_in(cell, column < names_.size() ? names_[column] : "");
    } catch (const InputError& cause) {
        throw refusal(cause.what());
    }
}

double NumberTable::db(std::size_t column) const {
    const auto cell = text(column);
    try {
        return level_in(cell);
    } catch (const InputError& cause) {
        throw refusal(cause.what());
    }
}

InputError NumberTable::refusal(std::string_view what) const {
    return InputError{fmt::format("{}, line {}: {}", name_, line_, what)};
}

}  // namespace spectrad
