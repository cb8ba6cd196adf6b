#pragma once

#include <functional>
#include <span>

#include "formats/band_plan.h"
#include "views/pictures/frequency_scale.h"

namespace spectrad::report {

/// A band of a plan, as a bar over some columns with its label above.
struct PlacedLabel {
    int first = 0, columns = 0;
    int lane = 0;           ///< From 0, which is next to the spectrum.
    std::string_view text;  ///< Empty if its neighbours leave no room.
    Extent room;            ///< The columns of the text, which may have to be shortened.
};

/// Those that are in view, the widest first. `width` gives the columns that a text needs.
std::vector<PlacedLabel> place_labels(std::span<const BandLabel> labels, const Panels& panels,
                                      int lanes,
                                      const std::function<double(std::string_view)>& width);

}  // namespace spectrad::report
