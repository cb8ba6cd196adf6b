#pragma once

#include <functional>

#include "formats/history/entry.h"
#include "tasks/analyze/reference.h"

namespace spectrad::analyze {

/// One look at all the frequencies that were watched: a spectrum, a sweep, or several joined.
struct Scan {
    struct Part {
        Grid band;
        std::span<const float> levels;  ///< NaN where there is none.
        std::span<const float> peaks;   ///< The greatest of the levels that were joined.
        double time_s = 0;              ///< Its own stamp, in a log.
    };

    std::vector<Part> parts;     ///< By ascending start. They may overlap.
    double time_s = 0;           ///< On the figure's time axis.
    double length_s = 0;         ///< A sweep lasts until the next, unless that is overdue.
    double observed_s = 0;       ///< Less than its length if there is a gap within it.
    double slack_s = 0;          ///< A wait after its end is no gap until it is longer than this.
    std::uint64_t recorded = 1;  ///< How many rows it stands for.
    /// How many independent frames it has, and a whole row as recorded. 0 if that is not known.
    double looks = 0, looks_in_row = 0;

    enum class Clock { utc, as_logged, none };
    Clock clock = Clock::utc;
    std::int64_t stamp_ns = 0;  ///< When it began, by that clock.

    /// Unit, trace, gain and calibration as logs::LevelWords has them, as far as they are known.
    std::string_view level_words;
    double rbw_hz = 0;  ///< 0 if it is not known.
    bool swept = false;

    double end_s() const { return time_s + length_s; }
    /// ISO 8601, or plain seconds with no clock.
    static std::string time_text(Clock clock, std::int64_t stamp_ns);
};

/// What a first reading finds.
struct Overview {
    report::Overall overall;
    report::Figure figure;
    /// For sweeps that are known only by an instant: the usual time from one to the next.
    std::optional<double> period_s;
    std::optional<std::string> warning_for_picture;
    std::string zone;              ///< The clock's, in words.
    std::optional<double> zone_s;  ///< By how much the time axis is ahead of UTC, if that is known.
    std::vector<history::Channel> channels;
    std::optional<std::string> overlap;  ///< Names two logs that cover the same time.

    std::vector<FrequencyRange> covered() const;
};

/// Spectra that were kept, in logs or a history, from --start up to --end. Its calls throw
/// InputError, also if it has levels of two units, or nothing in that time.
class Archive {
public:
    using Visit = std::function<void(const Scan&)>;

    virtual ~Archive() = default;

    /// Once, and first. `sample` is shown some or all of the finest spectra, in runs, perhaps a
    /// part at a time and without their lengths.
    virtual Overview survey(Reference& reference, const Visit& sample) = 0;
    /// Every spectrum once, in scans that may be joined up to `resolution_s`. They have the trace
    /// `preferred`, or else the mean, or else what there is.
    virtual void read(double resolution_s, Trace preferred, const Visit& visit) = 0;
};

enum class InputKind { recording, log, events, history };

/// By its content, or else by its name.
InputKind kind_of(const RecordingRequest& request, Input& input);

// `input` is the request's first file. `reads` is how often read() will be called.
std::unique_ptr<Archive> open_logs(const Request& request, Input& input, const OutputSet& outputs,
                                   int reads);
std::unique_ptr<Archive> open_history(const Request& request, const Input& input);

/// Fills a waterfall of an overview's time with an archive's scans.
class ArchivePicture {
public:
    ArchivePicture(const Overview& overview, report::FrequencyScale scale, int lines);

    double line_s() const noexcept { return waterfall_.row_s(); }
    void add(const Scan& scan, Reference& reference);
    const report::Waterfall& finish();

private:
    const Overview& overview_;
    report::Waterfall waterfall_;
    std::vector<float> over_;
};

/// "UTC", "UTC+05:30".
std::string zone_text(std::int64_t offset_s);

/// "bins of 1 kHz".
std::string bins_text(const report::Overall& overall);

}  // namespace spectrad::analyze
