#pragma once

#include <initializer_list>

#include "formats/logs/field_reader.h"

namespace spectrad {

/// A name of a column by its letters and digits, in lower case: "Offset (kHz)" is "offsetkhz".
std::string plain_name(std::string_view name);

/// The unit of level that a plain name ends in, as spectra spell it. Empty if there is none.
std::string_view unit_in(std::string_view name);

/// Whether it starts with '#', and is not a spreadsheet's error such as "#N/A" or "#REF!".
bool starts_remark(std::string_view cell);

/// In the unit that the cell or else its column's plain name gives, or in Hz. Throws InputError.
double frequency_in(std::string_view cell, std::string_view column_name);

/// Rows of numbers, one of them a frequency, as people type them and spreadsheets save them. Titles
/// above, remarks after a '#' and empty rows are passed over. Every refusal names the file.
class NumberTable {
public:
    /// Stands before the first row. Throws InputError, also if there is none.
    explicit NumberTable(const std::filesystem::path& path);

    /// As plain_name() spells them. Empty if the table has no line of names.
    const std::vector<std::string>& names() const noexcept { return names_; }
    std::size_t columns() const noexcept { return columns_; }

    /// False at the end.
    bool next();

    std::string_view text(std::size_t column) const;
    /// In the unit that the cell or else its column names, or in Hz.
    double hz(std::size_t column) const;
    /// NaN for an empty cell or "nan", and infinite for "inf".
    double db(std::size_t column) const;

    /// The file's name and this row's line, and then `what`.
    InputError refusal(std::string_view what) const;

private:
    bool read_line();
    void split();
    std::size_t used_cells() const;

    std::string name_;
    logs::FieldReader fields_;
    std::vector<std::string> names_, cells_;
    std::size_t columns_ = 0;
    std::uint64_t line_ = 0;
    bool ended_ = false, before_first_ = true;
};

/// The first of `names` that starts with one of `starts`.
std::optional<std::size_t> column_named(const std::vector<std::string>& names,
                                        std::initializer_list<std::string_view> starts);

}  // namespace spectrad
