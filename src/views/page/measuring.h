#pragma once

#include "views/page/frame.h"

// What the page measures on every bin, since its cells' maxima would give other numbers.

namespace spectrad::web {

/// All the power in a span of a mean spectrum, in mW or as a share of full scale. None unless the
/// bands have all of it.
std::optional<double> power_in(std::span<const Curve> mean, std::string_view unit, double rbw_hz,
                               const FrequencyRange& span);

/// Whether those have the bins, the unit and the window's bandwidth of the frame.
bool is_comparable(std::span<const Curve> bands, std::string_view unit, double rbw_hz,
                   const Frame& frame);

/// Each bin in dB over that of the reference, to which they are comparable.
std::vector<Curve> over(std::span<const Curve> bands, const Frame& reference);

}  // namespace spectrad::web
