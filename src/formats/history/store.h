#pragma once

#include "core/file_descriptor.h"
#include "core/status.h"
#include "formats/history/entry.h"
#include "formats/history/sqlite.h"

namespace spectrad::history {

struct Run {
    Identity identity;
    std::vector<Channel> channels;
};

struct ChannelFigures {
    struct Of {
        std::optional<double> power_db, occupancy, duty_cycle;
    };
    std::int64_t time_ns = 0;
    std::string_view unit;
    std::vector<Of> channels;  ///< In the order of the run's.
};

struct Record {
    std::shared_ptr<const Run> run;
    std::variant<Row, Event, ChannelFigures> content;

    std::size_t memory_bytes() const;
};

/// The least size in which rows of that many levels have room for all their coarser copies.
constexpr std::uint64_t least_file_bytes(std::uint64_t levels_in_a_row) {
    return std::max<std::uint64_t>(4'000'000, 64 * levels_in_a_row);
}

/// Writes a history, and keeps other writers off it. Any call may wait for the disk.
class Store {
public:
    /// Makes the file and its folders if they are missing. Throws InputError, having changed
    /// nothing, if it is another kind of file or from a newer spectrad.
    explicit Store(const std::filesystem::path& path);

    /// False once it has been moved or deleted.
    bool is_in_place() const;
    std::uint64_t file_bytes() const;

    /// All or nothing, and on the disk when it returns. The file stays within `most_bytes`, and
    /// grows no further on a disk that is nearly full: then it returns false.
    bool append(std::span<const Record> records, std::uint64_t most_bytes);

private:
    const std::filesystem::path path_;
    /// It is closed after the database, since that drops SQLite's locks too.
    const FileDescriptor lock_;
    Database database_;
};

}  // namespace spectrad::history
