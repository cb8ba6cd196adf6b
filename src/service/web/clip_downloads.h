#pragma once

#include <atomic>

#include "service/http_server.h"
#include "station/supervisor.h"

namespace spectrad::web {

/// Sends clips. Each download has a thread, since both the disk and the client can be slow.
class ClipDownloads {
public:
    explicit ClipDownloads(const Supervisor& supervisor) : supervisor_{supervisor} {}

    /// It asks nobody's right. Event loop only.
    HttpResponse serve(const HttpRequest& request);

private:
    const Supervisor& supervisor_;
    std::atomic<int> under_way_ = 0;
};

}  // namespace spectrad::web
