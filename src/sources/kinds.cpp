#include "sources/source_settings.h"

// Every `type` of source. The file of each defines its constant.
#define SPECTRAD_SOURCE_KINDS \
    simulated_kind, file_kind, soapy_kind, rtl_tcp_kind, zmq_kind, udp_kind

namespace spectrad {

extern const SourceKind SPECTRAD_SOURCE_KINDS;

std::span<const SourceKind> source_kinds() {
    static const std::array kinds{SPECTRAD_SOURCE_KINDS};
    return kinds;
}

}  // namespace spectrad
