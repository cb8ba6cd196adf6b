#include "sinks/logs/log_file.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "core/errors.h"
#include "core/files.h"
#include "core/log.h"
#include "core/units.h"
#include "formats/logs/file_io.h"
#include "formats/logs/levels.h"
#include "sinks/logs/file_tail.h"

namespace spectrad::logs {
namespace {

namespace fs = std::filesystem;

class Stream final : public LogFile {
public:
    explicit Stream(FileDescriptor file) : file_{std::move(file)} {}

    void append(const Record& record, const LogSettings&,
                const std::function<void()>& progress) override {
        auto skip = sent_;
        record.print([&](std::string_view text) {
            const auto known = static_cast<std::size_t>(std::min<std::uint64_t>(skip, text.size()));
            skip -= known;
            for (text.remove_prefix(known); !text.empty();) {
                const auto wrote = write_some(file_.get(), text);
                text.remove_prefix(wrote);
                sent_ += wrote;
            }
            progress();
        });
        sent_ = 0;
    }

    bool has_reader() const override { return true; }

private:
    FileDescriptor file_;
    /// Of a record that failed. It cannot be taken back, so the next try goes on from there.
    std::uint64_t sent_ = 0;
};

FileDescriptor open_locked(const fs::path& path) {
    auto file = open_file(path, O_RDWR | O_CREAT | O_APPEND);
    if (!try_lock(file.get())) throw PathInUse{};
    return file;
}

/// `tag`, or `tag_2` and so on if `path_of` that exists.
template <class PathOf>
std::string unused_tag(const std::string& tag, PathOf path_of) {
    auto tried = tag;
    for (int n = 2; fs::exists(fs::symlink_status(path_of(tried))); ++n)
        tried = fmt::format("{}_{}", tag, n);
    return tried;
}

void rename_without_replacing(const fs::path& from, const fs::path& to) {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return;
    // NFS and old kernels lack the flag. The name was free a moment ago.
    if ((errno != EINVAL && errno != ENOSYS) || ::rename(from.c_str(), to.c_str()) != 0)
        fail_to("rename it to " + to.filename().string());
}

Stamp time_of_change(const fs::path& path, bool utc) {
    const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(path));
    return stamp_at(std::chrono::nanoseconds{time.time_since_epoch()}.count(), utc);
}

/// What the index says of the file at its log's path, if that log was of this format.
const FileIndex::Current* noted_in(const FileIndex& index, LogFormat format) {
    const auto& noted = index.current();
    return noted && (noted->rows > 0) == (format == LogFormat::csv) ? &*noted : nullptr;
}

/// The file gets an old one's name, but is never deleted.
void move_aside(const LogSettings& settings, std::string_view cause) {
    const auto path = fs::canonical(settings.path);
    FileIndex index{path};
    const auto* const noted = noted_in(index, settings.format);
    const auto path_of = [&](const std::string& tag) { return index.old_path(tag); };
    const auto first = noted ? noted->first : time_of_change(path, settings.utc);
    const auto tag = unused_tag(name_stamp(first), path_of);
    const auto name = path_of(tag);
    if (noted && !noted->levels.empty()) index.add_old(tag, std::nullopt);
    rename_without_replacing(path, name);
    log::warning("{} {}, so it is now {} and a new file starts", settings.path, cause,
                 name.filename().string());
}

void require_spare_room(int file) {
    const auto space = space_around(file);
    const auto spare = space.spare_bytes();
    if (space.free_bytes < spare)
        throw std::runtime_error{fmt::format(
            "paused while less than {} of its disk is free; delete something, or set 'max_size'",
            format_bytes(spare))};
}

class RotatingFile final : public LogFile {
public:
    explicit RotatingFile(const LogSettings& settings)
        : file_{open_locked(settings.path)}, path_{fs::canonical(settings.path)}, index_{path_} {
        // Nothing is written without its index, which would show only with the first record.
        if (::access(path_.parent_path().c_str(), W_OK) != 0) fail_to("write in its folder");
        const auto head = read_at(file_.get(), 0, FileIndex::head_bytes);
        const auto* const noted = noted_in(index_, settings.format);
        const bool known = noted && noted->matches(head);
        const auto tail = examine_tail(file_.get(), settings.format, known ? noted : nullptr);
        if (tail.holed || (!known && tail.data_bytes > tail.whole_bytes)) set_aside(tail);
        size_ = tail.whole_bytes;
        last_ = tail.last;
        if (known) {
            current_ = *noted;
        } else {
            current_ = {.head = head, .deletable = false};
            current_.first = parse_row_stamp(head).value_or(time_of_change(path_, settings.utc));
            if (noted) current_.levels = noted->levels;  // Its first rows may have been deleted.
        }
        noted_ = known && current_.since <= size_;
        if (const auto cut = size_of(file_.get()) - size_; cut > 0) {
            cut_to(file_.get(), size_);
            log::warning("{}: cut off {} of an unfinished record", settings.path,
                         format_bytes(cut));
        }
        if (size_ > 0) sync_data(file_.get());  // A killed run leaves data unsynced.
    }

    void append(const Record& record, const LogSettings& settings,
                const std::function<void()>& progress) override {
        if (!settings.most_bytes) require_spare_room(file_.get());
        std::uint64_t bytes = 0;
        std::string head;
        record.print([&](std::string_view text) {
            if (bytes == 0) head = text.substr(0, FileIndex::head_bytes);
            bytes += text.size();
        });
        if (settings.most_bytes && bytes > *settings.most_bytes)
            throw RecordRefused{
                fmt::format("one record takes {}, more than 'max_size'", format_bytes(bytes))};

        make_room(bytes, settings);  // Before rotating too, which needs space for the index.
        if (size_ > 0 && needs_new_file(record, bytes, settings)) {
            rotate();
            make_room(bytes, settings);
        }
        try {
            write(record, head, progress);
        } catch (const std::system_error& error) {
            // FAT ends a file at 4 GiB, and a bad block may be this file's alone.
            const bool new_file_helps =
                error.code() == std::errc::file_too_large || error.code() == std::errc::io_error;
            if (!new_file_helps || size_ == 0) throw;
            rotate();
            write(record, head, progress);
        }
        size_ += bytes;
        if (record.rows() > 0) last_ = record.stamp;
    }

    void sync() override {
        if (unsynced_ > 0) sync_data(file_.get());
        unsynced_ = 0;
    }

    bool in_place() const override {
        return is_file_at(file_.get(), path_) && size_of(file_.get()) == size_;
    }

    std::optional<Stamp> last_stamp() const override { return last_; }

private:
    /// What another program wrote is not ours to throw away, even if it is unfinished. Nor is what
    /// follows damage: one spoilt byte looks like a power cut's hole, but weeks may follow it.
    void set_aside(const Tail& tail) const {
        const auto name = unused_tag(path_.string() + ".unfinished", std::identity{});
        const auto copy = open_file(name, O_WRONLY | O_CREAT | O_EXCL);
        try {
            constexpr std::uint64_t piece = 1 << 16;
            for (auto at = tail.whole_bytes; at < tail.data_bytes; at += piece) {
                const auto bytes = static_cast<std::size_t>(std::min(piece, tail.data_bytes - at));
                write_all(copy.get(), read_at(file_.get(), at, bytes));
            }
            sync_data(copy.get());
        } catch (const std::exception&) {
            ::unlink(name.c_str());
            throw;
        }
        log::warning("{}: its unfinished end is now in {}", path_.string(), name);
    }

    void make_room(std::uint64_t bytes, const LogSettings& settings) {
        const auto needed = bytes + (current_.deletable ? size_ : 0);
        if (const auto most = settings.most_bytes) index_.trim_to(*most - std::min(*most, needed));
    }

    bool changes_levels(const Record& record) const {
        if (record.levels.empty()) return false;
        if (!current_.levels.empty()) return record.levels != current_.levels;
        // Rows that nothing is known of are most likely in dBFS.
        return record.rows() > 0 && (fact_in(record.levels, "unit") != "dBFS" ||
                                     !fact_in(record.levels, "calibration").empty());
    }

    bool needs_new_file(const Record& record, std::uint64_t bytes,
                        const LogSettings& settings) const {
        if (last_ && record.stamp <= *last_) {
            // heatmap.py would draw the new sweeps over those that have the same stamps.
            log::info("{}: the time went back from {} to {}, so a new file starts", settings.path,
                      row_stamp(*last_), row_stamp(record.stamp));
            return true;
        }
        if (changes_levels(record)) {
            log::info("{}: the levels are now those of '{}', so a new file starts", settings.path,
                      record.levels);
            return true;
        }
        if (settings.rotate_bytes && size_ + bytes > *settings.rotate_bytes) return true;
        const auto period = settings.rotate_every_s;
        if (!period) return false;
        const auto own = period_of(current_.first, *period);
        // A file that began under a clock that was ahead would else never end.
        constexpr Stamp disorder_s = 2;
        return period_of(record.stamp, *period) > own ||
               period_of(record.stamp + record.late_s + disorder_s, *period) < own;
    }

    void rotate() {
        sync();
        const auto tag = unused_tag(name_stamp(current_.first),
                                    [this](const auto& tried) { return index_.old_path(tried); });
        if (current_.deletable || !current_.levels.empty())
            index_.add_old(tag, current_.deletable ? std::optional{file_.get()} : std::nullopt);
        rename_without_replacing(path_, index_.old_path(tag));
        file_ = open_locked(path_);
        if (size_of(file_.get()) > 0) throw PathInUse{};
        size_ = 0;
        last_.reset();
    }

    /// The index learns of a new file, its levels or a new number of rows before any of it is
    /// written.
    void note(const Record& record, const std::string& head) {
        const bool same_levels = record.levels.empty() || record.levels == current_.levels;
        if (noted_ && size_ > 0 && current_.rows == record.rows() && same_levels) return;
        noted_ = false;
        sync();
        if (size_ == 0) current_ = {.head = head, .first = record.stamp};
        current_.since = size_;
        current_.rows = record.rows();
        if (!record.levels.empty()) current_.levels = record.levels;
        index_.set_current(current_);
        noted_ = true;
    }

    void write(const Record& record, const std::string& head,
               const std::function<void()>& progress) {
        note(record, head);
        try {
            record.print([&](std::string_view text) {
                if (unsynced_ + text.size() > most_unsynced_bytes) sync();
                unsynced_ += text.size();
                write_all(file_.get(), text);
                progress();
            });
        } catch (const std::system_error&) {
            cut_to(file_.get(), size_);
            throw;
        }
    }

    FileDescriptor file_;
    const fs::path path_;
    FileIndex index_;
    FileIndex::Current current_;
    bool noted_ = false;
    std::uint64_t size_ = 0, unsynced_ = 0;
    std::optional<Stamp> last_;
};

std::unique_ptr<LogFile> open_regular(const LogSettings& settings, bool was_open) {
    if (was_open && ::access(settings.path.c_str(), R_OK | W_OK) != 0 && errno == EACCES)
        move_aside(settings, "can no longer be written");
    try {
        return std::make_unique<RotatingFile>(settings);
    } catch (const InputError&) {
        // With no sign that the path was ever this log's, it is more likely a slip in the config.
        if (!was_open && !noted_in(FileIndex{fs::canonical(settings.path)}, settings.format)) throw;
    }
    move_aside(settings, "has been edited");
    return std::make_unique<RotatingFile>(settings);
}

}  // namespace

std::unique_ptr<LogFile> open_log_file(const LogSettings& settings, bool was_open) {
    if (settings.path == "-")
        return std::make_unique<Stream>(FileDescriptor{::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)});

    const fs::path path{settings.path};
    std::error_code error;
    const auto kind = fs::status(path, error).type();
    if (kind == fs::file_type::fifo || kind == fs::file_type::character) {
        if (settings.rotate_every_s || settings.rotate_bytes)
            throw InputError{"it is a pipe or a device, which cannot be rotated or capped"};
        return std::make_unique<Stream>(open_file(path, O_WRONLY | O_NONBLOCK));
    }
    if (kind == fs::file_type::not_found) fs::create_directories(path.parent_path(), error);
    if (error) throw std::system_error{error, "cannot make or enter its folder"};
    if (kind != fs::file_type::not_found && kind != fs::file_type::regular)
        throw InputError{kind == fs::file_type::directory ? "it is a folder" : "it is not a file"};
    return open_regular(settings, was_open);
}

}  // namespace spectrad::logs
