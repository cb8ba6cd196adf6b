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
    std::vector<std::string> page_zooms;      ///< The pipelines that the page has opened.

    /// As problem_of(), but a page's zoom may wait: nothing depends on one that the radio has left,
    /// and a radio that is away shows in its own pipeline.
    std::optional<std::string> health_problem(const PipelineReport& pipeline) const;
};

/// One line, for `systemctl status`.
std::string status_line(const DaemonReport& report);

}  // namespace spectrad
