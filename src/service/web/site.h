#pragma once

#include "config/config.h"
#include "service/web/admission.h"
#include "service/web/audience.h"
#include "service/web/clip_downloads.h"
#include "service/web/tuner.h"

namespace spectrad::web {

/// Serves the page, its WebSocket, commands and clips, to those who may have them. Event loop only.
class Site {
public:
    Site(const Controls& controls, const Feeds& feeds)
        : audience_{controls.loop, feeds, controls.report},
          tuner_{controls},
          clips_{controls.supervisor} {}

    /// `address` is where the server now listens. Any change dismisses the viewers, so that each
    /// must pass the new rules.
    void configure(const std::optional<std::string>& address, const config::Config& config);

    /// False if it leaves the request to others: a GET or HEAD whose path is not the page's.
    bool serve(const HttpRequest& request, const HttpServer::Respond& respond);
    /// For other paths: a 403 if the request may be another web site's.
    std::optional<HttpResponse> refuse_foreign(const HttpRequest& request) const;

private:
    std::optional<HttpResponse> refuse_viewer(const HttpRequest& request) const;
    std::optional<HttpResponse> refuse_origin(const HttpRequest& request) const;
    std::optional<HttpResponse> refuse_stranger(const HttpRequest& request) const;
    std::optional<HttpResponse> refuse_command(const HttpRequest& request) const;
    HttpResponse with_policy(HttpResponse file, const HttpRequest& request) const;
    HttpResponse read(const HttpRequest& request);
    HttpResponse describe_controls(const HttpRequest& request) const;
    HttpResponse connect(const HttpRequest& request);

    Audience audience_;
    Tuner tuner_;
    ClipDownloads clips_;
    std::string labels_;  ///< As JSON.
    std::optional<std::string> address_;
    config::PageSettings settings_;
    Admission admission_;
};

}  // namespace spectrad::web
