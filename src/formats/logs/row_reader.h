#pragma once

#include "formats/logs/field_reader.h"
#include "formats/logs/origin.h"
#include "formats/logs/row_bins.h"
#include "formats/logs/stamp_reader.h"

namespace spectrad::logs {

/// Whether a row of rtl_power's CSV is among its first lines. Nothing is consumed.
bool starts_like_log(Input& input);

/// One hop of one sweep.
struct LogRow {
    double clock_s = 0;  ///< What the logger's clock showed, in seconds since its 1970.
    bool utc = false;    ///< Else the clock's zone is unknown.
    Grid band;
    double weight = 1;  ///< In proportion to the frames behind it, within one writer's rows.
    std::span<const float> levels;      ///< NaN where there is none. They last until the next row.
    const LogOrigin* origin = nullptr;  ///< Set by LogSet.
};

/// The whole rows of a log by rtl_power, its forks, soapy_power, hackrf_sweep or ka9q's powers.
class RowReader {
public:
    RowReader(const std::filesystem::path& path, const std::string& name,
              std::optional<DateOrder> order);
    RowReader(const RowReader&) = delete;
    RowReader& operator=(const RowReader&) = delete;

    /// Nothing at the end. Throws InputError.
    std::optional<LogRow> next();

    const FieldReader& text() const noexcept { return text_; }
    /// Lines that are torn or are no row, other than headings.
    std::uint64_t skipped() const noexcept { return skipped_; }
    /// "line 2: " and the cause.
    const std::string& first_damage() const noexcept { return first_damage_; }
    /// Whole rows without a single level, which are left out too.
    std::uint64_t without_data() const noexcept { return without_data_; }

private:
    friend bool starts_like_log(Input& input);
    explicit RowReader(std::string_view start);

    /// The first field of the next line that is neither empty nor a remark.
    std::optional<std::string> next_line();
    std::optional<std::string_view> field();
    std::optional<DateOrder> order_in_any_date();
    std::optional<LogRow> parse(const std::string& first);
    std::pair<LogStamp, Claim> read_head(const std::string& first);
    bool read_levels();

    std::string name_;
    FieldReader text_;
    StampReader stamps_;
    FieldReader::End end_ = FieldReader::End::line;
    std::vector<float> levels_;
    std::vector<std::size_t> blanks_;
    std::size_t fields_ = 0;  ///< Of this line, so far, without the empty ones.
    std::optional<std::pair<Claim, std::size_t>> last_row_;  ///< With its number of levels.
    std::uint64_t line_ = 0, skipped_ = 0, without_data_ = 0;
    std::string first_damage_;
};

}  // namespace spectrad::logs
