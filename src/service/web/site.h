#pragma once

#include "config/config.h"
#include "service/web/admission.h"
#include "service/web/audience.h"

namespace spectrad::web {

/// Serves the page and its WebSocket. Event loop only.
class Site {
public:
    Site(EventLoop& loop, const Feeds& feeds, std::function<DaemonReport()> report)
        : audience_{loop, feeds, std::move(report)} {}

    /// `address` is where the server now listens. Any change dismisses the viewers, so that each
    /// must pass the new rules.
    void configure(const std::optional<std::string>& address, const config::PageSettings& settings);

    /// None if the path is not the page's.
    std::optional<HttpResponse> serve(const HttpRequest& request);
    /// For other paths: a 403 if the request may be another web site's.
    std::optional<HttpResponse> refuse_foreign(const HttpRequest& request) const;

private:
    HttpResponse connect(const HttpRequest& request);

    Audience audience_;
    std::optional<std::string> address_;
    config::PageSettings settings_;
    Admission admission_;
};

}  // namespace spectrad::web
