#pragma once

#include <string_view>

namespace spectrad::fuzz {

/// Plays `content` through a pipe and as a file, and checks what the source says against what it
/// gives. Throws InputError if the file is refused.
void play_recording(std::string_view content);

}  // namespace spectrad::fuzz
