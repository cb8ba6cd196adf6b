#pragma once

#include "service/control_server.h"
#include "service/reloader.h"
#include "station/health.h"

namespace spectrad {

/// What control requests act on.
struct Controls {
    EventLoop& loop;
    Supervisor& supervisor;
    Reloader& reloader;
    std::function<DaemonReport()> report;
    bool only_reloads = false;
};

/// Carries out one request of docs/operating.md. Event loop only, and `reply` is called there too.
void serve_control(const Controls& controls, const std::vector<std::string>& parts,
                   const ControlServer::Reply& reply);

}  // namespace spectrad
