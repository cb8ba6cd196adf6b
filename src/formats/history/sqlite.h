#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/errors.h"

struct sqlite3;
struct sqlite3_stmt;

// SQLite is opened when it is first needed. Values reach it only as bound parameters.

namespace spectrad::history {

/// The file's content is not what was written.
struct Damaged : InputError {
    explicit Damaged(const std::string& cause) : InputError{"it is damaged: " + cause} {}
};

/// The disk is full or faulty, or another program holds the file.
struct PassingTrouble : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Bytes {
    std::string_view data;
};

class Statement {
public:
    Statement(sqlite3* database, std::string_view sql);

    /// Starts it anew. Texts and bytes must last until it has run.
    template <class... Values>
    Statement& with(const Values&... values) {
        reset();
        [[maybe_unused]] int place = 0;
        (bind(++place, values), ...);
        return *this;
    }
    /// False after the last row.
    bool next();
    /// To its end. Returns how many rows it changed.
    int run();

    // Of the present row. A null reads as 0 or empty.
    bool is_null(int column) const;
    std::int64_t integer(int column) const;
    double real(int column) const;
    std::string text(int column) const;  ///< Or a blob.

private:
    void reset();
    void bind(int place, std::integral auto value) { bind_integer(place, value); }
    void bind_integer(int place, std::int64_t value);
    void bind(int place, double value);
    void bind(int place, std::string_view text);
    void bind(int place, Bytes bytes);
    void bind(int place, std::nullopt_t);
    template <class Value>
    void bind(int place, const std::optional<Value>& value) {
        value ? bind(place, *value) : bind(place, std::nullopt);
    }

    sqlite3* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
public:
    /// The file must be there. Nothing is read or written yet.
    explicit Database(const std::filesystem::path& path);

    /// The file's first bytes as they lie on the disk, with zeros beyond its end. To read them in
    /// any other way would end with a close(), which drops all of this process's locks on the file.
    std::string head(std::size_t bytes);

    /// Any number of statements.
    void execute(const std::string& sql);
    Statement prepare(std::string_view sql) { return {database_.get(), sql}; }
    template <class... Values>
    Statement query(std::string_view sql, const Values&... values) {
        auto statement = prepare(sql);
        statement.with(values...);
        return statement;
    }
    /// The first value of the first row. None if that is null or missing.
    template <class... Values>
    std::optional<std::int64_t> number(std::string_view sql, const Values&... values) {
        auto statement = query(sql, values...);
        if (!statement.next() || statement.is_null(0)) return std::nullopt;
        return statement.integer(0);
    }
    std::int64_t last_id() const;

private:
    friend class Transaction;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

/// Is taken back unless it is committed.
class Transaction {
public:
    enum class Purpose { reading, writing };

    Transaction(Database& database, Purpose purpose);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void commit() { database_.execute("COMMIT"); }

private:
    Database& database_;
};

}  // namespace spectrad::history
