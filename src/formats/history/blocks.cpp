#include "formats/history/blocks.h"

#include "formats/recordings/calendar.h"

namespace spectrad::history {

std::string text_of(const TimeSpan& time) {
    return "from " + format_time(time.from_ns) + " to " + format_time(time.to_ns);
}

Blocks BlockTables::select(int level, std::int64_t from, std::int64_t to, std::int64_t most) {
    auto found = database_.query(
        "SELECT first, last, from_ns, to_ns, pitch_ns, row_count, bins, whole, bytes FROM blocks "
        "WHERE level = ? AND first BETWEEN ? AND ? ORDER BY first LIMIT ?",
        level, from, to, most);
    Blocks blocks;
    while (found.next())
        blocks.push_back({level, found.integer(0), found.integer(1),
                          TimeSpan{found.integer(2), found.integer(3)}, found.integer(4),
                          found.integer(5), found.integer(6), found.integer(7) != 0,
                          found.integer(8)});
    return blocks;
}

Blocks BlockTables::children_of(const Block& block) {
    return select(block.level - 1, block.first, block.last);
}

bool BlockTables::has_children(const Block& block) {
    return block.level > 0 && !select(block.level - 1, block.first, block.last, 1).empty();
}

Blocks BlockTables::orphans(int level) {
    const auto first = database_.number(
        "SELECT last + 1 FROM blocks WHERE level = ? ORDER BY first DESC LIMIT 1", level + 1);
    return select(level, first.value_or(0), INT64_MAX);
}

Blocks BlockTables::roots() {
    Blocks all;
    for (int level = highest_level; level >= 0; --level)
        for (const auto& block : orphans(level)) all.push_back(block);
    return all;
}

std::optional<Block> BlockTables::oldest(int level) {
    const auto found = select(level, 0, INT64_MAX, 1);
    return found.empty() ? std::nullopt : std::optional{found.front()};
}

std::optional<Packed> BlockTables::content_of(const Block& block) {
    auto found = database_.query(
        "SELECT plain_bytes, packed FROM blocks JOIN block_data ON id = data "
        "WHERE level = ? AND first = ?",
        block.level, block.first);
    if (!found.next()) return std::nullopt;
    return Packed{found.integer(0), found.text(1)};
}

void BlockTables::add(Block block, std::span<const Row* const> rows) {
    const auto packed = pack(rows, block.level);
    database_
        .query("INSERT INTO block_data VALUES (NULL, ?, ?)", packed.plain_bytes,
               Bytes{packed.bytes})
        .run();
    const auto data = database_.last_id();
    if (block.level == 0) block.first = block.last = data;
    std::size_t bins = 0;
    for (const auto* row : rows) bins = std::max(bins, row->layout->bins());
    database_
        .query("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", block.level,
               block.first, block.last, block.time.from_ns, block.time.to_ns, block.pitch_ns,
               rows.size(), bins, block.whole, packed.bytes.size(), data)
        .run();
}

void BlockTables::remove(const Block& block) {
    for (const auto* sql : {"DELETE FROM block_data WHERE id = (SELECT data FROM blocks WHERE "
                            "level = ? AND first = ?)",
                            "DELETE FROM blocks WHERE level = ? AND first = ?"})
        database_.query(sql, block.level, block.first).run();
}

}  // namespace spectrad::history
