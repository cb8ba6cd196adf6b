#include "views/pictures/table.h"

#include <fmt/core.h>

#include <bit>
#include <iterator>

#include "core/text.h"

namespace spectrad::report {

static_assert(std::endian::native == std::endian::little);

Table::Table(OutputFile& file, TableFormat format, std::vector<Column> columns)
    : file_{file}, format_{format}, columns_{std::move(columns)} {
    file_.write(format_ == TableFormat::csv ? csv_header() : npy_header());
}

void Table::add(double exact) {
    if (format_ == TableFormat::npy)
        row_.append(reinterpret_cast<const char*>(&exact), sizeof exact);
    else
        fmt::format_to(std::back_inserter(row_), "{:.15g},", exact);
}

void Table::add(std::span<const float> levels) {
    if (format_ == TableFormat::npy)
        row_.append(reinterpret_cast<const char*>(levels.data()), levels.size_bytes());
    else
        for (const float level : levels) fmt::format_to(std::back_inserter(row_), "{:.4f},", level);
}

void Table::add_text(std::string_view text) {
    const auto words = trimmed(text);
    const bool like_formula = words.find_first_of("=+-@") == 0;
    // Some spreadsheets part cells at semicolons.
    const bool quoted = text.find_first_of(",;\"\t\r\n") != text.npos;
    if (quoted) row_ += '"';
    if (like_formula) row_ += '\'';
    for (const char letter : text) row_.append(letter == '"' ? 2 : 1, letter);
    row_ += quoted ? "\"," : ",";
}

void Table::end_row() {
    if (format_ == TableFormat::csv) row_.back() = '\n';
    file_.write(row_);
    row_.clear();
    ++rows_;
}

void Table::finish() {
    if (format_ == TableFormat::npy) file_.rewrite_start(npy_header());
}

std::string Table::csv_header() const {
    std::string line;
    for (const auto& column : columns_) {
        if (!column.count) line += column.name + ',';
        for (std::uint32_t at = 0; at < column.count.value_or(0); ++at)
            line += fmt::format("{}_{},", column.name, at);
    }
    line.back() = '\n';
    return line;
}

/// Version 1.0. The count of rows has a fixed width, so that it can be filled in at the end.
std::string Table::npy_header() const {
    std::string fields;
    for (const auto& column : columns_)
        fields += fmt::format("('{}', '{}'{}), ", column.name,
                              column.kind == Column::Kind::exact ? "<f8" : "<f4",
                              column.count ? fmt::format(", ({},)", *column.count) : "");
    auto text =
        fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({:20},)}}", fields, rows_);
    constexpr std::size_t preamble = 10, alignment = 64;
    text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ') += '\n';
    return std::string{"\x93NUMPY\x01\x00", preamble - 2} + static_cast<char>(text.size() & 0xff) +
           static_cast<char>(text.size() >> 8) + text;
}

}  // namespace spectrad::report
