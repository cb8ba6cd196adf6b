#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spectrad::web {

/// Keeps other web sites from reading the spectrum through a visitor's browser.
struct Admission {
    /// A site can point a name of its own at this machine, and the browser then takes the daemon
    /// for part of that site. Only the `Host` field gives it away. This passes the names
    /// that no site can own.
    bool admits_host(std::string_view host_field) const;
    /// Stricter on loopback, where no other machine's name or address has a reason to appear.
    bool admits_viewer(std::string_view host_field) const;
    /// Any site can open a WebSocket to any address, but the browser names it in `Origin`.
    bool admits_origin(std::string_view origin_field, std::string_view host_field) const;
    /// For a content policy: the WebSockets that the page may open, each after a space. Safari 15
    /// does not count them as 'self'.
    std::string socket_sources(std::string_view host_field) const;

    bool on_loopback = true;
    std::vector<std::string> hosts;  ///< The config's, in lower case.
};

/// Its time depends only on the secret's length.
bool matches_secret(std::string_view given, std::string_view secret);

}  // namespace spectrad::web
