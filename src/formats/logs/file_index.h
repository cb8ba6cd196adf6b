#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "formats/logs/stamp.h"

namespace spectrad::logs {

/// A log's proof of which files it wrote, kept beside it as `.NAME.index`. A file's name alone
/// proves nothing, and extended attributes do not exist on the FAT of a USB stick.
class FileIndex {
public:
    static constexpr std::size_t head_bytes = 96;

    /// The file at the log's own path.
    struct Current {
        std::string head;       ///< Its first bytes, noted before they are written.
        bool deletable = true;  ///< False if it was there before the log was.
        Stamp first = 0;
        std::uint64_t since = 0;  ///< From this offset on, each record has `rows` rows.
        std::string levels;       ///< From LevelWords. Empty if they are not known.
        std::uint64_t rows = 0;

        /// Whether a file that starts so is this one, even if that was never all written.
        bool matches(std::string_view start) const;
    };

    /// Reads the index of the log at `path`. One that is missing or damaged proves nothing.
    explicit FileIndex(std::filesystem::path path);

    const std::optional<Current>& current() const { return current_; }
    /// The words of an earlier file. Empty if they are not known.
    std::string levels_of(const std::string& tag) const;

    /// These two reach the disk before they return, or throw.
    void set_current(const Current& current);
    /// Notes the current file under the name that it is about to get. If it may be deleted one day
    /// it must be open as `file`, and else only its levels are noted.
    void add_old(const std::string& tag, std::optional<int> file);

    /// `survey.csv` with the tag `20260304-180052` is `survey-20260304-180052.csv`.
    std::filesystem::path old_path(std::string_view tag) const;
    /// Deletes old files, the oldest first, until the rest take no more than `bytes`. One that
    /// resists is not counted until the next add_old().
    void trim_to(std::uint64_t bytes);

private:
    struct Old {
        std::string tag;
        std::uint64_t bytes = 0, digest = 0;
        bool resists = false;  ///< It could not be read or deleted.
    };

    static std::string line_for(const Old& old, const std::string& levels);
    void parse(const std::string& text);
    void save(const std::string& line);
    void rewrite(const std::string& new_line);
    void forget_missing();
    void delete_if_unchanged(const Old& old) const;

    std::filesystem::path path_, index_path_;
    std::optional<Current> current_;
    std::vector<Old> old_;  ///< In the order of writing, whatever the clock did.
    bool any_resists_ = false;
    /// By tag, also of files that are not counted, such as gzipped ones.
    std::map<std::string, std::string> levels_;
    /// The index's size after the last rewrite, and now. The latter is 0 if it is not known.
    std::uint64_t rewritten_bytes_ = 0, bytes_ = 0;
    std::set<std::string> listed_;  ///< The tags in it, of deleted files too.
};

}  // namespace spectrad::logs
