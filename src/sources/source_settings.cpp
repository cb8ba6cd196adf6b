#include "sources/source_settings.h"

namespace spectrad {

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
