#pragma once

#include <span>

#include "views/pictures/frequency_scale.h"

namespace spectrad::report {

// Automatic ranges of level. Blank cells and digital silence count for nothing.

/// From within the noise up to the highest cell.
Extent colour_range(std::span<const float> cells, double narrowest_db);

/// Holds both traces, but for the mean's few deepest notches.
Extent trace_range(std::span<const float> mean, std::span<const float> max);

/// Holds all of both, and at least 1 dB.
Extent course_range(std::span<const float> mean, std::span<const float> max);

/// Holds all of a mean that is over a reference, however little it varies.
Extent difference_range(std::span<const float> mean);

}  // namespace spectrad::report
