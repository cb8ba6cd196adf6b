#pragma once

#include "formats/history/reader.h"
#include "formats/recordings/input.h"
#include "tasks/analyze/meter.h"
#include "tasks/analyze/request.h"

namespace spectrad::analyze {

/// The rows of a history from --start up to --end. Its calls throw InputError.
class HistoryExcerpt {
public:
    HistoryExcerpt(const Request& request, const Input& input);

    history::Reader& reader() noexcept { return reader_; }
    /// As much of the wanted time as the history had reached when it was opened.
    history::TimeSpan time() const noexcept { return time_; }

    /// Rows that are joined up to `resolution_s`, and finer ones where those would reach beyond
    /// an end. Of the finest, one counts if its middle is within. It throws if none does.
    void read(double resolution_s, const std::function<void(const history::Row&)>& visit);
    /// Short runs of the finest rows, from so many places. `follows` is false for a run's first.
    void sample(int places, const std::function<void(const history::Row&, bool follows)>& visit);
    /// If the last reading had to leave out coarse rows that lie across an end.
    void warn_of_edges() const;

private:
    bool holds(const history::Row& row) const;

    std::string name_;
    history::Reader reader_;
    history::TimeSpan time_;
    double left_out_s_ = 0;
    Meter meter_;
};

/// The request's only file. Throws InputError.
history::Reader open_history_file(const Request& request, const Input& input);

/// "2026-03-01 14:05:00", in this machine's zone.
std::string local_text(std::int64_t time_ns);

}  // namespace spectrad::analyze
