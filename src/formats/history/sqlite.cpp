#include "formats/history/sqlite.h"

#include <sqlite3.h>

#include <cerrno>

#include "core/shared_library.h"
#include "core/text.h"

// Every entry point that spectrad calls, less "sqlite3_".
// clang-format off
#define SPECTRAD_SQLITE_CALLS(X)                                                                   \
    X(open_v2) X(close) X(busy_timeout) X(file_control) X(exec) X(errmsg) X(system_errno)          \
    X(prepare_v2) X(finalize) X(reset) X(step) X(changes) X(last_insert_rowid)                     \
    X(bind_int64) X(bind_double) X(bind_text) X(bind_blob) X(bind_null)                            \
    X(column_type) X(column_int64) X(column_double) X(column_blob) X(column_bytes)
// clang-format on

namespace spectrad::history {
namespace {

struct Library {
    SharedLibrary file{"libsqlite3.so.0", "a history needs SQLite, from the package libsqlite3-0"};
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator.
#define SPECTRAD_FIND(call) decltype(&::sqlite3_##call) call = file.find("sqlite3_" #call);
    SPECTRAD_SQLITE_CALLS(SPECTRAD_FIND)
#undef SPECTRAD_FIND
};

const Library& sqlite() {
    static const Library loaded;
    return loaded;
}

void require(sqlite3* database, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
    std::string words = sqlite().errmsg(database);
    const int cause = sqlite().system_errno(database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw Damaged{words};
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0)
        words += ": " + error_text(cause);
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_BUSY ||
        (code == SQLITE_CANTOPEN && cause == ENOSPC))
        throw PassingTrouble{words};
    throw std::runtime_error{words};
}

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql)
    : database_{database}, statement_{nullptr, sqlite().finalize} {
    sqlite3_stmt* made = nullptr;
    require(database_, sqlite().prepare_v2(database_, sql.data(), static_cast<int>(sql.size()),
                                           &made, nullptr));
    statement_.reset(made);
}

void Statement::reset() { sqlite().reset(statement_.get()); }

bool Statement::next() {
    const int code = sqlite().step(statement_.get());
    require(database_, code);
    return code == SQLITE_ROW;
}

int Statement::run() {
    while (next()) continue;
    return sqlite().changes(database_);
}

bool Statement::is_null(int column) const {
    return sqlite().column_type(statement_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
    return sqlite().column_int64(statement_.get(), column);
}

double Statement::real(int column) const {
    return sqlite().column_double(statement_.get(), column);
}

std::string Statement::text(int column) const {
    const auto* const first =
        static_cast<const char*>(sqlite().column_blob(statement_.get(), column));
    if (!first) return {};
    return {first, static_cast<std::size_t>(sqlite().column_bytes(statement_.get(), column))};
}

void Statement::bind_integer(int place, std::int64_t value) {
    require(database_, sqlite().bind_int64(statement_.get(), place, value));
}

void Statement::bind(int place, double value) {
    require(database_, sqlite().bind_double(statement_.get(), place, value));
}

void Statement::bind(int place, std::string_view text) {
    require(database_, sqlite().bind_text(statement_.get(), place, text.empty() ? "" : text.data(),
                                          static_cast<int>(text.size()), SQLITE_STATIC));
}

void Statement::bind(int place, Bytes bytes) {
    require(database_, sqlite().bind_blob(statement_.get(), place, bytes.data.data(),
                                          static_cast<int>(bytes.data.size()), SQLITE_STATIC));
}

void Statement::bind(int place, std::nullopt_t) {
    require(database_, sqlite().bind_null(statement_.get(), place));
}

Database::Database(const std::filesystem::path& path) : database_{nullptr, sqlite().close} {
    sqlite3* opened = nullptr;
    // A relative name could be taken for a URI. A file that may not be written opens all the same.
    const int code = sqlite().open_v2(std::filesystem::absolute(path).c_str(), &opened,
                                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    require(opened, code);
    constexpr int patience_ms = 10'000;
    sqlite().busy_timeout(opened, patience_ms);
}

std::string Database::head(std::size_t bytes) {
    sqlite3_file* file = nullptr;
    require(database_.get(),
            sqlite().file_control(database_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &file));
    std::string found(bytes, '\0');
    const int code = file->pMethods->xRead(file, found.data(), static_cast<int>(bytes), 0);
    if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ)
        throw PassingTrouble{"it cannot be read: " + error_text(errno)};
    return found;
}

void Database::execute(const std::string& sql) {
    require(database_.get(),
            sqlite().exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::last_id() const { return sqlite().last_insert_rowid(database_.get()); }

Transaction::Transaction(Database& database, Purpose purpose) : database_{database} {
    database_.execute(purpose == Purpose::writing ? "BEGIN IMMEDIATE" : "BEGIN");
}

/// This fails harmlessly after a commit, and after an error that has taken it back already.
Transaction::~Transaction() {
    sqlite().exec(database_.database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace spectrad::history
