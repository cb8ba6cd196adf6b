#pragma once

#include <deque>

#include "tasks/analyze/request.h"
#include "views/pictures/figure.h"
#include "views/pictures/table.h"

namespace spectrad::analyze {

/// Whether it has an output's extension, and is not a log.
bool can_be_output(const std::string& path);

/// The files to be written. None appears, or replaces another, before all are whole.
class Results {
public:
    /// Throws InputError if one cannot be made, or would replace an input, a log or another.
    explicit Results(const Request& request);

    /// Throws InputError if a result is that file, under whatever name.
    void protect(const std::filesystem::path& input) const;

    bool wants_picture() const noexcept { return !pictures_.empty(); }
    const report::Layout& layout() const noexcept { return layout_; }
    /// For the picture: those of `covered` that are within --span.
    report::FrequencyScale frequency_scale(std::vector<FrequencyRange> covered) const;
    /// Where the user has room for large files.
    std::filesystem::path folder() const;

    /// A table for each --waterfall, for the caller to fill and finish.
    std::vector<report::Table> waterfall_tables(Trace trace, const Axis& axis);
    void write_spectrum(const report::Overall& overall, std::string_view unit, bool with_centers);
    /// The request's title, levels and reference are put into the figure.
    void write_picture(report::Figure figure, const report::Overall& overall,
                       const report::Waterfall& waterfall);
    void commit();

private:
    struct TableFile {
        report::OutputFile* file;
        report::TableFormat format;
    };

    /// "mean_dbfs", "max_dbfs_per_hz", "mean_db_over_reference".
    std::string column_name(Trace trace, std::string_view unit) const;
    report::OutputFile& open(const std::string& path);
    TableFile open_table(const std::string& path, std::string_view refusal);

    const Request& request_;
    report::Layout layout_;
    std::vector<std::string> paths_;
    std::deque<report::OutputFile> files_;
    std::vector<report::OutputFile*> pictures_;
    std::vector<TableFile> spectra_, waterfalls_;
};

/// To four digits: "122.1 Hz".
std::string rounded_hz(double hz);

/// "1 gap", "2 gaps".
std::string counted(std::uint64_t count, std::string_view noun);

/// The parts of a caption, on one line.
std::string caption(const std::vector<std::string>& parts);

}  // namespace spectrad::analyze
