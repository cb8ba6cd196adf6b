#include "formats/history/schema.h"

#include <fmt/core.h>

#include "formats/history/reader.h"

namespace spectrad::history {
namespace {

constexpr std::uint32_t application_id = 0x53'50'48'49;  // "SPHI"
constexpr std::uint32_t format_version = 1;

constexpr std::string_view tables = R"(
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, run TEXT UNIQUE, node TEXT, pipeline TEXT, heard_until_ns INTEGER);
CREATE TABLE blocks (
    level INTEGER, first INTEGER, last INTEGER, from_ns INTEGER, to_ns INTEGER, pitch_ns INTEGER,
    row_count INTEGER, bins INTEGER, whole INTEGER, bytes INTEGER, data INTEGER,
    PRIMARY KEY (level, first)) WITHOUT ROWID;
CREATE TABLE block_data (id INTEGER PRIMARY KEY, plain_bytes INTEGER, packed BLOB);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, run INTEGER, kind TEXT, time_ns INTEGER, end_ns INTEGER, start_hz REAL,
    stop_hz REAL, level_db REAL, unit TEXT, name TEXT, intermittent INTEGER, signal INTEGER,
    header TEXT);
CREATE INDEX all_events ON events (time_ns);
CREATE INDEX rare_events ON events (time_ns) WHERE kind <> 'signal';
CREATE INDEX open_events ON events (run, signal, name) WHERE end_ns IS NULL;
CREATE INDEX long_events ON events (end_ns, time_ns) WHERE end_ns - time_ns > {};
CREATE TABLE channels (
    id INTEGER PRIMARY KEY, name TEXT, start_hz REAL, stop_hz REAL, run INTEGER,
    UNIQUE (name, start_hz, stop_hz));
CREATE TABLE channel_figures (
    time_ns INTEGER, channel INTEGER, power_db REAL, unit TEXT, occupancy REAL, duty_cycle REAL);
PRAGMA application_id = {};
PRAGMA user_version = {};
)";

std::uint32_t big_endian(std::string_view bytes) {
    std::uint32_t value = 0;
    for (const char byte : bytes.substr(0, 4)) value = value << 8 | static_cast<std::uint8_t>(byte);
    return value;
}

/// A power cut in the first commit can leave zeros, which the journal takes back.
bool is_unborn(std::string_view head, const std::filesystem::path& path) {
    return std::filesystem::file_size(path) == 0 ||
           (head.find_first_not_of('\0') == head.npos &&
            std::filesystem::exists(std::filesystem::canonical(path) += "-journal"));
}

/// By its header alone: SQLite's first statement would mend or checkpoint another program's file.
Database open_checked(const std::filesystem::path& path) {
    if (!std::filesystem::is_regular_file(path))
        throw InputError{std::filesystem::exists(path) ? "it is not a plain file"
                                                       : "there is no such file"};
    Database database{path};
    constexpr std::size_t header_bytes = 100, version_at = 60, application_at = 68;
    const auto head = database.head(header_bytes);
    if (!is_unborn(head, path)) {
        if (!starts_like_database(head)) throw InputError{"it is another kind of file"};
        if (big_endian(head.substr(application_at)) != application_id)
            throw InputError{"it is another program's SQLite database"};
        if (const auto version = big_endian(head.substr(version_at)); version > format_version)
            throw InputError{fmt::format(
                "a newer spectrad wrote it, in format version {}, and this one knows only up to {}",
                version, format_version)};
    }
    database.execute("PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY");
    return database;
}

bool is_blank(Database& database) { return database.number("PRAGMA page_count") == 0; }

}  // namespace

Database open_to_read(const std::filesystem::path& path) {
    auto database = open_checked(path);
    database.execute("PRAGMA query_only = ON; PRAGMA cache_size = -256");
    if (is_blank(database)) throw InputError{"it is empty"};
    return database;
}

/// The journal holds only pages that were in use before, so new spectra are written once, where a
/// write-ahead log would write them twice. Debian's SQLite would also overwrite all that is
/// deleted.
Database open_to_write(const std::filesystem::path& path) {
    auto database = open_checked(path);
    database.execute(
        "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = OFF; PRAGMA cache_size = -1024");
    if (is_blank(database)) {
        database.execute(
            "PRAGMA page_size = 4096; BEGIN; PRAGMA auto_vacuum = INCREMENTAL;" +
            fmt::format(tables, longest_brief_entry_ns, application_id, format_version) + "COMMIT");
    }
    return database;
}

}  // namespace spectrad::history
