#include "formats/history/ageing.h"

#include <fmt/core.h>

#include "formats/history/growth.h"

namespace spectrad::history {
namespace {

std::int64_t page_bytes(Database& database) {
    return database.number("PRAGMA page_size").value_or(1);
}

/// Rows that age together.
struct Table {
    std::string_view count, remove_oldest;  ///< As SQL.
    std::int64_t row_bytes;                 ///< About, with its indexes.
};

// A flood of signals leaves the other events alone, and what is still going on is spared.
constexpr auto ageing_tables = std::to_array<Table>({
    {"SELECT (SELECT count(*) FROM events) - count(*) FROM events WHERE kind <> 'signal'",
     "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE kind = 'signal' AND "
     "(end_ns IS NOT NULL OR run < (SELECT max(id) FROM runs)) ORDER BY time_ns LIMIT ?)",
     90},
    {"SELECT count(*) FROM events WHERE kind <> 'signal'",
     "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE kind <> 'signal' AND "
     "(end_ns IS NOT NULL OR run < (SELECT max(id) FROM runs)) ORDER BY time_ns LIMIT ?)",
     400},
    {"SELECT (SELECT max(rowid) FROM channel_figures) - min(rowid) + 1 FROM channel_figures",
     "DELETE FROM channel_figures WHERE rowid < (SELECT min(rowid) FROM channel_figures) + ?", 50},
    {"SELECT count(*) FROM runs",
     "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE id < (SELECT max(id) FROM runs) AND "
     "id NOT IN (SELECT run FROM events) ORDER BY id LIMIT ?)",
     80},
});

/// What can be thinned: a table, or else a level of the tree.
struct Claim {
    std::int64_t bytes = 0;
    int level = 0;
    const Table* table = nullptr;
};

std::vector<Claim> claims_in(Database& database) {
    std::vector<Claim> claims;
    claims.reserve(ageing_tables.size() + highest_level + 1);
    for (const auto& table : ageing_tables)
        claims.push_back({table.row_bytes * database.number(table.count).value_or(0), 0, &table});
    constexpr int for_a_block = 70;
    for (auto levels =
             database.query("SELECT sum(bytes + ?), level FROM blocks GROUP BY level", for_a_block);
         levels.next();)
        claims.push_back({levels.integer(0), static_cast<int>(levels.integer(1))});
    return claims;
}

// These return about how many bytes they have freed.

std::int64_t thin_table(Database& database, const Claim& claim) {
    const auto each = claim.table->row_bytes;
    const auto rows = std::min<std::int64_t>(claim.bytes / each / 16 + 1, 4096);
    return each * database.query(claim.table->remove_oldest, rows).run();
}

std::int64_t thin_level(Database& database, int level) {
    BlockTables tables{database};
    const auto oldest = tables.oldest(level);
    if (!oldest) return 0;
    const auto last = database.number("SELECT last FROM blocks WHERE level = ? AND first = ?",
                                      level + 1, oldest->first);
    // A block stays for as long as anything finer lies under it.
    if (!last || tables.has_children({level, oldest->first, *last})) return 0;
    std::int64_t bytes = 0;
    for (const auto& child : tables.children_of({level + 1, oldest->first, *last})) {
        tables.remove(child);
        bytes += child.bytes;
    }
    return bytes;
}

bool thin_largest(Database& database, std::vector<Claim>& claims) {
    // The coarsest levels cannot be thinned, and events must not all go for their sake.
    const auto least_bytes = use_of(database).used_bytes / 64;
    std::ranges::sort(claims, std::greater{}, &Claim::bytes);
    for (auto& claim : claims) {
        const auto freed = !claim.table                ? thin_level(database, claim.level)
                           : claim.bytes > least_bytes ? thin_table(database, claim)
                                                       : 0;
        claim.bytes = claim.table && freed == 0 ? 0 : claim.bytes - freed;
        if (freed > 0) return true;
    }
    return false;
}

/// For when only orphans are left. False if no level has rows to join.
bool join_largest_early(Database& database) {
    BlockTables tables{database};
    Blocks largest;
    std::int64_t most_bytes = 0;
    for (int level = 0; level < highest_level; ++level) {
        auto orphans = tables.orphans(level);
        std::int64_t bytes = 0, rows = 0;
        for (const auto& orphan : orphans) bytes += orphan.bytes, rows += orphan.rows;
        if (rows > 1 && bytes > most_bytes) most_bytes = bytes, largest = std::move(orphans);
    }
    if (largest.empty()) return false;
    join_early(tables, largest);
    thin_level(database, largest.front().level);
    return true;
}

bool drop_oldest(Database& database) {
    BlockTables tables{database};
    const auto roots = tables.roots();
    if (roots.empty() || tables.has_children(roots.front())) return false;
    tables.remove(roots.front());
    return true;
}

}  // namespace

FileUse use_of(Database& database) {
    const auto pages = database.number("PRAGMA page_count").value_or(0);
    const auto unused = database.number("PRAGMA freelist_count").value_or(0);
    const auto each = page_bytes(database);
    return {pages * each, (pages - unused) * each};
}

void age(Database& database, std::int64_t most_bytes) {
    const auto is_over = [&] { return use_of(database).used_bytes > most_bytes; };
    if (!is_over()) return;
    auto claims = claims_in(database);
    while (is_over())
        if (!thin_largest(database, claims) && !join_largest_early(database) &&
            !drop_oldest(database))
            return;
}

void shrink(Database& database, std::int64_t most_bytes) {
    const auto surplus = use_of(database).file_bytes - most_bytes;
    if (surplus > 0)
        database.execute(
            fmt::format("PRAGMA incremental_vacuum({})", (surplus - 1) / page_bytes(database) + 1));
}

}  // namespace spectrad::history
