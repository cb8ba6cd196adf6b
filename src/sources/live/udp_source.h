#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

struct UdpSettings {
    std::string listen;  ///< HOST:PORT.
    std::optional<SampleFormat> format;

    bool operator==(const UdpSettings&) const = default;
};

/// Datagrams that each hold whole samples and nothing else.
std::unique_ptr<Source> make_source(const UdpSettings& settings, const Tuning& tuning);

}  // namespace spectrad
