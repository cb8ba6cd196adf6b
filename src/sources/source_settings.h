#pragma once

#include <optional>
#include <variant>

#include "sources/file_source.h"
#include "sources/live/rtl_tcp_source.h"
#include "sources/live/soapy_source.h"
#include "sources/live/udp_source.h"
#include "sources/live/zmq_source.h"
#include "sources/simulated_source.h"

namespace spectrad {

struct SourceSettings {
    std::variant<SimulatedSettings, FileSettings, SoapySettings, RtlTcpSettings, ZmqSourceSettings,
                 UdpSettings>
        kind;
    Tuning tuning;

    bool operator==(const SourceSettings&) const = default;
};

/// Touches no hardware. Throws InputError if the settings or the file they name will not do.
std::unique_ptr<Source> make_source(const SourceSettings& settings);

}  // namespace spectrad
