#pragma once

#include "formats/status_problems.h"

namespace spectrad {

struct PipelineReport {
    Identity identity;
    Status status;
};

/// The whole daemon at one moment. The status line, the watchdog, /healthz, /metrics and
/// `ctl status` are all made from this.
struct DaemonReport {
    std::int64_t start_time_ns = 0;
    std::string node;
    std::vector<PipelineReport> pipelines;
    std::uint64_t reloads = 0, reloads_refused = 0;
    std::optional<std::string> reload_error;  ///< Why the last reload was refused, if it was.
};

/// One line, for `systemctl status`.
std::string status_line(const DaemonReport& report);

}  // namespace spectrad
