#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/frequency_range.h"

namespace spectrad {

struct BandLabel {
    FrequencyRange band;  ///< Of no width for a single frequency.
    std::string label;    ///< Printable UTF-8 on one line, and never empty.
};

/// A CSV of `start,stop,label`, by ascending start. Bands may overlap. It may have 1 MiB, 10,000
/// bands and 200 bytes in a label. Throws InputError, which names the file and the line.
std::vector<BandLabel> read_band_plan(const std::filesystem::path& path);

}  // namespace spectrad
