#pragma once

#include <filesystem>

#include "core/endpoint_address.h"
#include "sinks/event_queue.h"

namespace spectrad::mqtt {

/// What belongs to a connection, and so to all the pipelines that name its broker.
struct LinkSettings {
    std::string url;  ///< In one spelling.
    std::string host;
    std::uint16_t port = 0;
    bool tls = false;
    std::string username, password, client_id;
    std::string ca_file, cert_file, key_file;
    std::uint64_t digest_of_files = 0;  ///< So that a reload notices a new certificate.
    std::string prefix = "spectrad";
    int keepalive_s = 30;

    bool operator==(const LinkSettings&) const = default;
};

/// What each pipeline chooses for itself.
struct FeedSettings {
    EventChoice events;
    double interval_s = 10;
    bool discovery = false;
    std::string discovery_prefix = "homeassistant";

    bool operator==(const FeedSettings&) const = default;
};

/// Reads the files too. No error quotes a secret.
LinkSettings read_link_settings(const config::Section& section,
                                const std::filesystem::path& folder);
FeedSettings read_feed_settings(const config::Section& section);

}  // namespace spectrad::mqtt
