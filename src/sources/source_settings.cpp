#include "sources/source_settings.h"

namespace spectrad {

extern const SourceKind simulated_kind, file_kind, soapy_kind, rtl_tcp_kind, zmq_kind, udp_kind;

std::span<const SourceKind> source_kinds() {
    static const std::array kinds{simulated_kind, file_kind, soapy_kind,
                                  rtl_tcp_kind,   zmq_kind,  udp_kind};
    return kinds;
}

SourceSettings SourceSettings::with(const Retune& change) const {
    auto changed = *this;
    if (change.center_hz) changed.tuning.center_hz = change.center_hz;
    if (auto gained = change.gain ? options->with_gain(*change.gain) : nullptr)
        changed.options = std::move(gained);
    return changed;
}

bool SourceSettings::operator==(const SourceSettings& other) const {
    return tuning == other.tuning &&
           (options == other.options ||
            (options && other.options && options->same_as(*other.options)));
}

}  // namespace spectrad
