#pragma once

#include <string>
#include <string_view>

namespace spectrad {

bool is_gzip(std::string_view start) noexcept;

/// What a file that starts with these bytes is, if it would only pass for noise as raw samples:
/// "a FLAC file; convert it to WAV first". Empty if it may be samples.
std::string foreign_kind(std::string_view start);

}  // namespace spectrad
