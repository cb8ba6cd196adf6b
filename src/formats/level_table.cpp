#include "formats/level_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "formats/logs/row_reader.h"
#include "formats/number_table.h"

namespace spectrad {
namespace {

constexpr std::size_t most_table_rows = std::size_t{1} << 24;
constexpr std::string_view npy_mark = "\x93NUMPY";

/// Finds a table's columns by their names, and gathers their values.
class LevelColumns {
public:
    LevelColumns(const Input& input, const std::vector<std::string>& names) : input_{input} {
        const auto frequency = column_named(names, {"freq"});
        mean_ = column_named(names, {"mean"});
        max_ = column_named(names, {"max"});
        if (!frequency || !(mean_ || max_) || column_named(names, {"maxhold"}))
            throw input.refusal(
                "is not a spectrum from 'spectrad analyze -o', which has columns such as "
                "frequency_hz and mean_dbfs");
        frequency_ = *frequency;
        const auto& name = names[mean_ ? *mean_ : max_.value()];
        if (name.ends_with("reference"))
            throw input.refusal("is itself in dB over a reference; make it without '--reference'");
        table_.unit = unit_in(name);
        if (table_.unit.empty()) table_.unit = "dB";
    }

    template <class Hz, class Db>
    void add_row(Hz hz_in, Db db_in) {
        if (table_.hz.size() == most_table_rows)
            throw input_.refusal(fmt::format("has over {} rows", most_table_rows));
        table_.hz.push_back(hz_in(frequency_));
        if (!std::isfinite(table_.hz.back())) throw bad_value("frequency", table_.hz.back());
        if (mean_) table_.mean_db.push_back(checked(db_in(*mean_)));
        if (max_) table_.max_db.push_back(checked(db_in(*max_)));
    }

    LevelTable finish() && {
        const auto has_level = [](const std::vector<float>& levels) {
            return std::ranges::any_of(levels, [](float db) { return !std::isnan(db); });
        };
        if (!has_level(table_.mean_db)) table_.mean_db.clear();
        if (!has_level(table_.max_db)) table_.max_db.clear();
        if (table_.mean_db.empty() && table_.max_db.empty()) throw input_.refusal("has no levels");
        return std::move(table_);
    }

private:
    float checked(double db) const {
        constexpr float silence_db = -200, wildest_db = 999;
        if (db == -HUGE_VAL) return silence_db;
        if (std::abs(db) > wildest_db) throw bad_value("level", db);
        return static_cast<float>(db);
    }

    InputError bad_value(std::string_view what, double value) const {
        return input_.refusal(
            fmt::format("has the {} {:g} in row {}", what, value, table_.hz.size()));
    }

    const Input& input_;
    std::size_t frequency_ = 0;
    std::optional<std::size_t> mean_, max_;
    LevelTable table_;
};

LevelTable csv_levels(const Input& input) {
    NumberTable rows{input.path()};
    auto names = rows.names();
    if (names.empty() && rows.columns() <= 3) {
        names = {"frequency", "mean", "max"};
        names.resize(rows.columns());
    }
    LevelColumns columns{input, names};
    while (rows.next())
        columns.add_row([&](std::size_t column) { return rows.hz(column); },
                        [&](std::size_t column) { return rows.db(column); });
    return std::move(columns).finish();
}

/// Takes from `text` all up to and including `mark`, and returns what stood before that.
std::string_view take_until(std::string_view& text, std::string_view mark) {
    const auto before = text.substr(0, text.find(mark));
    text.remove_prefix(std::min(before.size() + mark.size(), text.size()));
    return before;
}

/// Version 1.0, whose header is like {'descr': [('a', '<f8'), ('b', '<f4')], 'shape': (9,)}.
LevelTable npy_levels(Input& input) {
    constexpr std::size_t preamble_bytes = 10;
    const auto preamble = input.take(preamble_bytes);
    if (preamble.size() < preamble_bytes) throw input.refusal("is cut short");
    const auto header = input.take(static_cast<unsigned char>(preamble[8]) +
                                   static_cast<unsigned char>(preamble[9]) * std::size_t{256});
    std::string_view rest = header;
    take_until(rest, "'descr': [");
    std::vector<std::string> names;
    std::vector<std::size_t> offsets{0};
    for (auto fields = take_until(rest, "]"); take_until(fields, "('"), !fields.empty();) {
        names.push_back(plain_name(take_until(fields, "', ")));
        const auto type = take_until(fields, ")");
        if (type != "'<f4'" && type != "'<f8'") {
            names.clear();
            break;
        }
        offsets.push_back(offsets.back() + (type == "'<f4'" ? sizeof(float) : sizeof(double)));
    }
    LevelColumns columns{input, names};

    take_until(rest, "'shape': (");
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    std::uint64_t rows = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), rows);
    for (; rows > 0; --rows) {
        const auto row = input.peek(offsets.back());
        if (row.size() < offsets.back()) throw input.refusal("is cut short");
        const auto value_in = [&](std::size_t column) {
            float narrow = 0;
            double wide = 0;
            const auto bytes = offsets[column + 1] - offsets[column];
            std::memcpy(bytes == sizeof wide ? static_cast<void*>(&wide) : &narrow,
                        &row[offsets[column]], bytes);
            return wide + narrow;
        };
        columns.add_row(value_in, value_in);
        input.seek(input.position() + offsets.back());
    }
    return std::move(columns).finish();
}

}  // namespace

LevelTable read_level_table(const std::filesystem::path& path) {
    Input input{path};
    // It is opened twice, and a daemon must not wait for a pipe's writer.
    if (!input.size()) throw input.refusal("is not a plain file");
    if (logs::starts_like_log(input))
        throw input.refusal(
            "is a log; make a table of it with 'spectrad analyze LOG -o TABLE.csv'");
    return input.peek(npy_mark.size()) == npy_mark ? npy_levels(input) : csv_levels(input);
}

}  // namespace spectrad
