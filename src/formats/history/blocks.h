#pragma once

#include <algorithm>

#include "formats/history/packing.h"
#include "formats/history/sqlite.h"

// Spectra are kept as a tree of blocks. Level 0 has the rows as they were recorded, and is numbered
// in that order, so a clock that steps does no harm. A block above joins the rows of some
// successive blocks, its children, four to one. Old age takes a block's children all at once.

namespace spectrad::history {

inline constexpr int highest_level = 12, joined_at_each_level = 4;

struct Block {
    int level = 0;
    std::int64_t first = 0, last = 0;  ///< The numbers of level 0 that it stands for.
    TimeSpan time;
    std::int64_t pitch_ns = 0;  ///< The time that one of its rows may stand for.
    std::int64_t rows = 0;
    std::int64_t bins = 0;  ///< Of its widest row.
    bool whole = true;      ///< If not, it had no room for the briefest of too many tunings.
    std::int64_t bytes = 0;
};

using Blocks = std::vector<Block>;

/// Enough that a block fills whole pages and packs well, and so few that it is quick to unpack.
inline std::int64_t usual_rows(std::int64_t bins) {
    return std::clamp<std::int64_t>(32'768 / std::max<std::int64_t>(bins, 1), 1, 16);
}

/// "from 2026-03-04T18:00:52Z to ...".
std::string text_of(const TimeSpan& time);

/// The tables of that tree.
class BlockTables {
public:
    explicit BlockTables(Database& database) : database_{database} {}

    /// In the order of recording, as all lists here are.
    Blocks children_of(const Block& block);
    bool has_children(const Block& block);
    /// Those of a level that have no parent yet.
    Blocks orphans(int level);
    /// Those of all levels. Every row lies under just one.
    Blocks roots();
    std::optional<Block> oldest(int level);
    /// None if it has been removed.
    std::optional<Packed> content_of(const Block& block);

    /// Works out `rows`, `bins` and `bytes`, and at level 0 the numbers.
    void add(Block block, std::span<const Row* const> rows);
    void remove(const Block& block);

private:
    Blocks select(int level, std::int64_t from, std::int64_t to, std::int64_t most = -1);

    Database& database_;
};

}  // namespace spectrad::history
