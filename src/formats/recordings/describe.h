#pragma once

#include "formats/recordings/recording.h"

namespace spectrad {

/// describe_recording() tells containers apart by this many bytes.
inline constexpr std::size_t recognition_bytes = 512;

/// Opens `path`, or the SigMF recording of which it is the name without an extension.
Input open_recording(const std::filesystem::path& path);

/// Finds out what `input` holds, by its content and then by its name. Facts that nothing tells
/// stay unknown. Afterwards `input` is the one with the samples, which for SigMF metadata is
/// another file. Waits for a pipe's header. Throws InputError.
Recording describe_recording(Input& input, const RecordingOverrides& overrides = {});

/// What the settings and the name, or notes beside the file, say, if the input turns out to have no
/// header.
Recording describe_as_raw(const Input& input, const RecordingOverrides& overrides);

}  // namespace spectrad
