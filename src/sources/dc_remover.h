#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

/// Takes the radio's DC offset out with a notch a hundredth of a bin wide, and gives cf32.
std::unique_ptr<Source> without_dc(std::unique_ptr<Source> source, std::uint32_t fft_size);

}  // namespace spectrad
