#pragma once

#include "service/http_server.h"
#include "service/metrics.h"
#include "station/health.h"

namespace spectrad {

/// Serves /metrics and /healthz. Event loop only.
class Monitor {
public:
    Monitor(EventLoop& loop, std::function<DaemonReport()> report)
        : loop_{loop}, report_{std::move(report)}, patience_{loop} {}

    /// Any other path is not found.
    void serve(std::string_view path, HttpServer::Respond respond);

private:
    HttpResponse health() const;
    void scrape(HttpServer::Respond respond);
    void answer_scrapes(const Sensors& sensors);

    EventLoop& loop_;
    const std::function<DaemonReport()> report_;
    std::vector<HttpServer::Respond> scrapes_;
    Timer patience_;
    bool reading_sensors_ = false;
};

}  // namespace spectrad
