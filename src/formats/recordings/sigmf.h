#pragma once

#include "formats/recordings/sigmf_metadata.h"

namespace spectrad {

/// Where a dataset lies in its input.
struct SigmfDataset {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
};

/// Lays the metadata's captures over the dataset. With no dataset there are facts but no segments.
Recording describe_sigmf(SigmfMetadata metadata, const std::optional<SigmfDataset>& dataset,
                         const RecordingOverrides& overrides, const NameFacts& name);

/// Whether metadata beside a WAV tells no more of its layout than its header, and not even which
/// channels are I and Q. sigmf-python's converter writes such.
bool only_restates_wav(const SigmfMetadata& metadata);

/// Describes the WAV `input` by its own header and name, with what such metadata adds.
Recording describe_sigmf_wav(SigmfMetadata metadata, Input& input,
                             const RecordingOverrides& overrides, const NameFacts& name);

}  // namespace spectrad
