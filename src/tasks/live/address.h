#pragma once

#include <string>
#include <vector>

#include "core/file_descriptor.h"

namespace spectrad::live {

/// What `--listen` says: an address, a port, both or neither.
struct Listen {
    explicit Listen(std::string text);

    std::string address;  ///< HOST:PORT, for `http.listen`.
    bool any_port = false;
};

/// Listens at `endpoint`, which is tcp://HOST:PORT. With `any_port` it moves that on past ports
/// that are taken. Throws.
FileDescriptor open_page_socket(std::string& endpoint, bool any_port);

/// The page's addresses for a browser: one for each of this machine's, if it listens on all.
std::vector<std::string> urls_of(const std::string& endpoint);

}  // namespace spectrad::live
