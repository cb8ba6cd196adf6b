#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

/// Gives the samples of an unpaced source no sooner than a radio would have.
std::unique_ptr<Source> paced(std::unique_ptr<Source> source);

}  // namespace spectrad
