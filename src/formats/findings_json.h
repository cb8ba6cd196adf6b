#pragma once

#include <string>

#include "core/status.h"

namespace spectrad {

/// Appends them to a JSON object that has members and is still open. A raster's thousands of
/// numbers would cost a third as much as the FFTs, were they written through a tree.
void append_findings(std::string& json, const Findings& findings);

}  // namespace spectrad
