#pragma once

#include "sources/recordings/sigmf_metadata.h"

namespace spectrad {

/// Where a dataset lies in its input.
struct SigmfDataset {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
};

/// Lays the metadata's captures over the dataset. With no dataset there are facts but no segments.
Recording describe_sigmf(SigmfMetadata metadata, const std::optional<SigmfDataset>& dataset,
                         const RecordingOverrides& overrides, const NameFacts& name);

}  // namespace spectrad
