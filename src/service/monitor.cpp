#include "service/monitor.h"

#include <utility>

#include "service/metrics.h"

namespace spectrad {

void Monitor::serve(std::string_view path, HttpServer::Respond respond) {
    if (path == "/metrics") return scrape(std::move(respond));
    if (path == "/healthz") return respond(health());
    respond({404, "not found; there are /, /metrics and /healthz\n"});
}

HttpResponse Monitor::health() const {
    std::string problems;
    const auto report = report_();
    for (const auto& pipeline : report.pipelines)
        if (const auto problem = report.health_problem(pipeline))
            problems += pipeline.identity.pipeline + ": " + *problem + '\n';
    return problems.empty() ? HttpResponse{200, "ok\n"} : HttpResponse{503, problems};
}

/// Sensors are read off the loop, and left out if a driver does not answer: that is just when the
/// other figures are wanted most.
void Monitor::scrape(HttpServer::Respond respond) {
    if (scrapes_.empty()) patience_.start(std::chrono::seconds{1}, [this] { answer_scrapes({}); });
    scrapes_.push_back(std::move(respond));
    if (std::exchange(reading_sensors_, true)) return;
    in_background("sensors", [this] {
        loop_.post([this, sensors = read_sensors()] {
            reading_sensors_ = false;
            answer_scrapes(sensors);
        });
    });
}

void Monitor::answer_scrapes(const Sensors& sensors) {
    patience_.cancel();
    const HttpResponse response{200, metrics_text(report_(), sensors),
                                "text/plain; version=0.0.4; charset=utf-8"};
    for (const auto& respond : std::exchange(scrapes_, {})) respond(response);
}

}  // namespace spectrad
