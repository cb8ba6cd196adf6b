#pragma once

#include "cli/analyze/log_text.h"
#include "report/frequency_scale.h"

namespace spectrad::cli::analyze {

/// One hop of one sweep.
struct LogRow {
    double clock_s = 0;  ///< What the logger's clock showed, in seconds since its 1970.
    bool utc = false;    ///< Else the clock's zone is unknown.
    report::Band band;
    std::span<const float> levels;  ///< NaN where there is none. They last until the next row.
};

/// The whole rows of a log by rtl_power, its forks, soapy_power, hackrf_sweep or ka9q's powers.
class LogRows {
public:
    LogRows(const std::filesystem::path& path, std::string name) : text_{path, std::move(name)} {}

    /// Nothing at the end.
    std::optional<LogRow> next();

    const LogText& text() const noexcept { return text_; }
    /// Lines that are torn or are no row, and the number of the first.
    std::uint64_t skipped() const noexcept { return skipped_; }
    std::uint64_t first_skipped() const noexcept { return first_skipped_; }

private:
    std::optional<std::string_view> field();
    std::optional<LogRow> parse(const std::string& first);
    bool read_stamp(const std::string& first, LogRow& row);
    bool read_levels();

    LogText text_;
    LogText::End end_ = LogText::End::line;
    std::string stamp_;
    double stamp_s_ = 0;
    std::vector<float> levels_;
    std::uint64_t line_ = 0, skipped_ = 0, first_skipped_ = 0;
};

}  // namespace spectrad::cli::analyze
