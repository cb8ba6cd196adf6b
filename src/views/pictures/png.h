#pragma once

#include <string>

#include "views/pictures/canvas.h"

namespace spectrad::report {

/// The bytes of a PNG file, in sRGB.
std::string as_png(const Canvas& canvas);

}  // namespace spectrad::report
