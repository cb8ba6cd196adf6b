#pragma once

#include "tasks/analyze/output_set.h"
#include "tasks/analyze/request.h"
#include "views/pictures/figure.h"
#include "views/pictures/table.h"

namespace spectrad::analyze {

/// What `analyze` is to write.
class Results : public OutputSet {
public:
    /// The files of the flags that have their names.
    struct Lists {
        std::vector<report::OutputFile*> series, series_pictures, signals, emitters;
    };

    /// Throws InputError if one cannot be made, or would replace an input, a log or another.
    explicit Results(const Request& request);

    const Lists& lists() const noexcept { return lists_; }
    bool wants_picture() const noexcept { return !pictures_.empty(); }
    const report::Layout& layout() const noexcept { return layout_; }
    /// For the picture: those of `covered` that are within --span.
    report::FrequencyScale frequency_scale(std::vector<FrequencyRange> covered) const;

    /// A table for each --waterfall, for the caller to fill and finish.
    std::vector<report::Table> waterfall_tables(Trace trace, const Axis& axis);
    void write_spectrum(const report::Overall& overall, std::string_view unit, bool with_centers);
    /// The request's title, levels, labels and reference are put into the figure.
    void write_picture(report::Figure figure, const report::Overall& overall,
                       const report::Waterfall& waterfall);
    /// With the request's title and levels.
    report::Figure as_asked(report::Figure figure) const;

private:
    struct TableFile {
        report::OutputFile* file;
        report::TableFormat format;
    };

    /// "mean_dbfs", "max_dbfs_per_hz", "mean_db_over_reference".
    std::string column_name(Trace trace, std::string_view unit) const;
    static report::TableFormat format_of(const std::string& path);

    const Request& request_;
    report::Layout layout_;
    std::vector<BandLabel> labels_;
    Lists lists_;
    std::vector<report::OutputFile*> pictures_;
    std::vector<TableFile> spectra_, waterfalls_;
};

/// Those parts of `covered` that are within --span. Throws InputError if there are none.
std::vector<FrequencyRange> within_span(const Request& request,
                                        std::vector<FrequencyRange> covered);

void warn_unless_in_view(std::span<const BandLabel> labels, const Panels& panels);

/// To four digits: "122.1 Hz".
std::string rounded_hz(double hz);

/// "1 gap", "2 gaps".
std::string counted(std::uint64_t count, std::string_view noun);

/// The parts of a caption, on one line.
std::string caption(const std::vector<std::string>& parts);

}  // namespace spectrad::analyze
