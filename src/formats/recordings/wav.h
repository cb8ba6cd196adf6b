#pragma once

#include "formats/recordings/recording.h"

namespace spectrad {

/// Whether an input that starts with these bytes is a WAV: RIFF, RIFX, RF64 or BW64.
bool is_wav(std::string_view start) noexcept;

/// Reads the whole of a file's structure, or a pipe's as far as its first samples.
/// The rate and centre in metadata `beside` it come before its own.
Recording describe_wav(Input& input, const RecordingOverrides& overrides, const NameFacts& name,
                       const Facts& beside = {});

}  // namespace spectrad
