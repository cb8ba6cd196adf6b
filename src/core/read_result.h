#pragma once

#include <cstdint>

namespace spectrad {

enum class ReadStatus {
    ok,            ///< `samples` were written; at least one.
    timeout,       ///< Nothing yet. A live source that stays so for 2 s is closed and opened again.
    gap,           ///< `samples` were lost here; 0 if the source cannot tell how many.
    resumed,       ///< The first news since open(): nothing was lost while it was closed.
    settling,      ///< `samples` were received here but thrown away as unfit.
    changed,       ///< info() has changed, and holds for the samples from here on.
    disconnected,  ///< A live source is gone: it is closed and opened again. See problem().
    end_of_stream,  ///< Final.
    failed,         ///< Final. See problem().
};

struct [[nodiscard]] ReadResult {
    ReadStatus status;
    std::uint64_t samples = 0;
};

}  // namespace spectrad
