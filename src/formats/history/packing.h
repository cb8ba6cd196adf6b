#pragma once

#include <deque>
#include <functional>

#include "formats/history/row.h"

// A block's rows as bytes. docs/logs.md gives the format.

namespace spectrad::history {

struct Packed {
    std::int64_t plain_bytes = 0;
    std::string bytes;
};

/// `level` is the block's, and makes the steps of joined means finer.
Packed pack(std::span<const Row* const> rows, int level);

class Unpacker {
public:
    /// Gives the rows that overlap `time`. False once `visit` is. Throws Damaged.
    bool unpack(const Packed& packed, int level, TimeSpan time,
                const std::function<bool(const Row&)>& visit);

private:
    std::shared_ptr<const Layout> shared(Layout layout);

    std::deque<std::shared_ptr<const Layout>> known_;  ///< The latest first.
    Row row_;
};

}  // namespace spectrad::history
