#pragma once

#include "formats/history/blocks.h"

namespace spectrad::history {

/// Adds recorded rows to the tree, and then every block above that has become due. Those are made
/// from what is in the file, so a restart, however sudden, leaves no gap in them.
void grow(BlockTables& tables, std::span<const Row* const> rows);

/// Gives all the orphans of one level a parent, though that is not yet due.
void join_early(BlockTables& tables, std::span<const Block> orphans);

}  // namespace spectrad::history
