#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

struct SimulatedSettings {
    SampleFormat format = SampleFormat::cs16;
    std::uint32_t seed = 1;
    bool realtime = true;
    std::optional<double> duration_s;  ///< None: it never ends.

    bool operator==(const SimulatedSettings&) const = default;
};

/// A band with noise, carriers, wide FM, bursts and a drifting tone. A seed always gives the same
/// samples, however they are read. The band repeats above and below, with some of its signals at
/// other levels, so that it can be tuned anywhere.
std::unique_ptr<Source> make_source(const SimulatedSettings& settings, const Tuning& tuning);

}  // namespace spectrad
