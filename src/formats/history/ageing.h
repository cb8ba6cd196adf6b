#pragma once

#include "formats/history/sqlite.h"

namespace spectrad::history {

/// The file's size once the transaction under way is committed, and what of that is in use.
struct FileUse {
    std::int64_t file_bytes = 0, used_bytes = 0;
};

FileUse use_of(Database& database);

/// Deletes until at most `most_bytes` are in use, or nothing is left. Each level of spectra, the
/// signals, the other events and the channel figures have an equal claim, and whichever is largest
/// gives up its oldest. Spectra that have nothing coarser to stand for them go last.
void age(Database& database, std::int64_t most_bytes);

/// Gives unused pages back to the file system, as far as the file is larger than that.
void shrink(Database& database, std::int64_t most_bytes);

}  // namespace spectrad::history
