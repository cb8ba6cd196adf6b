#pragma once

#include <filesystem>
#include <functional>

#include "formats/history/entry.h"

namespace spectrad::history {

/// By a file's first bytes, of which it needs 16: whether that is any SQLite database.
inline bool starts_like_database(std::string_view head) {
    return head.starts_with(std::string_view{"SQLite format 3\0", 16});
}

/// Reads a history, also while a daemon writes it, whom it holds up only for moments and never
/// during a visit. Its memory does not grow with the file. One thread at a time; any call may wait
/// for the disk, and throws InputError, which names the file, if that is damaged.
class Reader {
public:
    enum class Order { oldest_first, newest_first };

    /// Throws InputError if it is missing, no history, or from a newer spectrad.
    explicit Reader(const std::filesystem::path& path);
    Reader(Reader&&) noexcept;
    ~Reader();

    /// From the earliest spectrum to the end of the latest. None if it has none yet.
    std::optional<TimeSpan> extent();
    /// Whose it is: those of its latest run. Empty if it has had none.
    std::string node();
    std::string pipeline();
    /// Those of the latest run that had any.
    std::vector<Channel> channels();

    /// Gives each row that overlaps `time`, until `visit` returns false. Every recorded row is in
    /// just one of them. They are the longest that are no longer than `resolution_s`, or else the
    /// shortest that are still kept, so about one to four come for each `resolution_s`; 0 asks for
    /// the finest. They come in the order of recording, which is that of time unless the clock
    /// stepped back, a recording was played twice, or joined rows of several layouts overlap.
    void rows(TimeSpan time, double resolution_s, const std::function<bool(const Row&)>& visit);

    /// In the order of their starts, until `visit` returns false.
    void entries(const EntryFilter& filter, Order order,
                 const std::function<bool(const Entry&)>& visit);

private:
    class File;
    std::unique_ptr<File> file_;
};

}  // namespace spectrad::history
