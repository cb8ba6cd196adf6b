#pragma once

#include <functional>

#include "tasks/analyze/log_clock.h"
#include "tasks/analyze/log_twins.h"
#include "tasks/analyze/meter.h"
#include "tasks/analyze/output_set.h"
#include "tasks/analyze/request.h"

namespace spectrad::analyze {

/// The logs that were named, in any order, as one series of rows that can be read again.
class LogSet {
public:
    /// `time_s` runs evenly, and is the clock's own until that first changes.
    using Visit = std::function<void(const logs::LogRow& row, double time_s)>;

    /// `first` is the first of the files, already open. A pipe is copied to a scratch file.
    /// `passes` is how often they will be read.
    LogSet(const Request& request, Input& first, const OutputSet& outputs, int passes);

    /// Warns of what it skips. Throws InputError if two logs differ on the same sweeps.
    void read(const Visit& visit);
    /// Gives the same rows again, though a log may have grown meanwhile.
    void read_again(const Visit& visit);

    /// The earliest stamp.
    double start_s() const noexcept { return start_s_; }
    bool starts_in_utc() const noexcept { return starts_in_utc_; }
    std::uint64_t skipped() const noexcept { return skipped_; }
    const std::vector<report::ClockChange>& changes() const noexcept { return clock_.changes(); }

private:
    /// The first stamp, and then the time of the last change.
    using Start = std::pair<double, std::filesystem::file_time_type>;

    struct Log {
        std::filesystem::path path;
        const logs::LogOrigin* origin;
        FileDescriptor scratch;
        std::uint64_t bytes = 0;
        double first_s = 0, first_hz = 0;
        bool first_utc = false, noted_utc = false;
        LogClock clock;  ///< As it stood before the first row.
        std::uint64_t rows = 0;
    };

    /// Says why, if it has no row to give.
    std::optional<std::string> add(Input& input, const OutputSet& outputs, logs::LogOrigin origin);
    static std::optional<logs::LogRow> next_row(const Log& log, logs::RowReader& rows);
    FileDescriptor copy_of(Input& pipe, const OutputSet& outputs);
    Log take_next();
    void warn_of_damage(const Log& log, const logs::RowReader& rows);
    void show_progress(const logs::RowReader& rows);

    const std::optional<logs::DateOrder> date_order_;
    std::deque<logs::LogOrigin> origins_;
    std::multimap<Start, Log> unread_;
    std::vector<Log> logs_;  ///< In the order of reading.
    TwinFinder twins_;
    LogClock clock_;
    double start_s_ = 0;
    bool starts_in_utc_ = false;
    std::uint64_t skipped_ = 0, bytes_done_ = 0, bytes_to_do_ = 0;
    Meter meter_;
};

}  // namespace spectrad::analyze
