#include "sources/source_settings.h"

namespace spectrad {

std::unique_ptr<Source> make_source(const SourceSettings& settings) {
    return std::visit([&](const auto& kind) { return make_source(kind, settings.tuning); },
                      settings.kind);
}

}  // namespace spectrad
