#pragma once

#include "formats/recordings/recording.h"

namespace spectrad {

/// The file beside `path` with the same stem and that extension, in any letter case.
std::optional<std::filesystem::path> find_beside(const std::filesystem::path& path,
                                                 std::string_view extension);

/// `input` is a .sigmf-meta file, and becomes its dataset.
Recording describe_sigmf_pair(Input& input, const RecordingOverrides& overrides);

/// Describes the dataset `input` by a .sigmf-meta file beside it. Nothing if none is about it.
/// Only a .sigmf-data file is refused for unreadable metadata; any other gets a `warning`.
std::optional<Recording> describe_sigmf_dataset(Input& input, const RecordingOverrides& overrides,
                                                std::string& warning);

/// `input` is a tar archive. A pipe is left before the samples of the chosen recording.
Recording describe_sigmf_archive(Input& input, const RecordingOverrides& overrides);

}  // namespace spectrad
