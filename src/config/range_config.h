#pragma once

#include "core/frequency_range.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// From `start` and `stop`, or from `center_frequency` and `bandwidth`.
FrequencyRange read_range(const Section& section);

}  // namespace spectrad::config
