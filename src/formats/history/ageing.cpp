#include "formats/history/ageing.h"

#include <fmt/core.h>

#include "formats/history/blocks.h"

namespace spectrad::history {
namespace {

std::int64_t page_bytes(Database& database) {
    return database.number("PRAGMA page_size").value_or(1);
}

/// What can be thinned: a level of the tree, or a table.
struct Claim {
    std::int64_t bytes = 0;
    int level = 0;
    std::string_view table;
    std::int64_t row_bytes = 0;  ///< About, with its indexes.
};

std::vector<Claim> claims_in(Database& database) {
    std::vector<Claim> claims{{.table = "events", .row_bytes = 90},
                              {.table = "channel_figures", .row_bytes = 50}};
    for (auto& claim : claims) {
        const auto sql = fmt::format(
            "SELECT (SELECT max(rowid) FROM {0}) - (SELECT min(rowid) FROM {0}) + 1", claim.table);
        claim.bytes = claim.row_bytes * database.number(sql).value_or(0);
    }
    constexpr int for_a_block = 70;
    for (auto levels =
             database.query("SELECT sum(bytes + ?), level FROM blocks GROUP BY level", for_a_block);
         levels.next();)
        claims.push_back({levels.integer(0), static_cast<int>(levels.integer(1))});
    return claims;
}

// These return about how many bytes they have freed.

std::int64_t thin_table(Database& database, const Claim& claim) {
    const auto rows = std::min<std::int64_t>(claim.bytes / claim.row_bytes / 16 + 1, 4096);
    const auto sql =
        fmt::format("DELETE FROM {0} WHERE rowid < (SELECT min(rowid) FROM {0}) + ?", claim.table);
    return claim.row_bytes * database.query(sql, rows).run();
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
        const auto freed = claim.table.empty()         ? thin_level(database, claim.level)
                           : claim.bytes > least_bytes ? thin_table(database, claim)
                                                       : 0;
        claim.bytes -= freed;
        if (freed > 0) return true;
    }
    return false;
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
    // Only an event needs a run that is over.
    database.execute(
        "DELETE FROM runs WHERE id < coalesce((SELECT run FROM events ORDER BY id LIMIT 1), "
        "(SELECT max(id) FROM runs))");
    auto claims = claims_in(database);
    while (is_over() && (thin_largest(database, claims) || drop_oldest(database))) continue;
}

void shrink(Database& database, std::int64_t most_bytes) {
    const auto surplus = use_of(database).file_bytes - most_bytes;
    if (surplus > 0)
        database.execute(
            fmt::format("PRAGMA incremental_vacuum({})", (surplus - 1) / page_bytes(database) + 1));
}

}  // namespace spectrad::history
