#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "views/pictures/output_file.h"

namespace spectrad::report {

enum class TableFormat { csv, npy };

struct Column {
    enum class Kind { exact, level };  ///< float64; or float32, and in CSV four decimals.

    std::string name;
    Kind kind = Kind::exact;
    /// For an array of levels, which in CSV takes the columns NAME_0, NAME_1 and so on.
    std::optional<std::uint32_t> count = {};
};

/// Writes rows as they come: as CSV under a line of names, or as a NumPy array of records.
class Table {
public:
    Table(OutputFile& file, TableFormat format, std::vector<Column> columns);

    /// The values of the columns, in their order.
    void add(double exact);
    void add(std::span<const float> levels);
    /// Only in CSV. A spreadsheet will not take it for a formula.
    void add_text(std::string_view text);
    void end_row();

    void finish();

private:
    std::string csv_header() const;
    std::string npy_header() const;

    OutputFile& file_;
    TableFormat format_;
    std::vector<Column> columns_;
    std::string row_;
    std::uint64_t rows_ = 0;
};

}  // namespace spectrad::report
