#pragma once

#include "formats/recordings/calendar.h"
#include "formats/recordings/recording.h"

namespace spectrad {

struct SigmfCapture {
    std::uint64_t sample_start = 0;
    std::uint64_t header_bytes = 0;
    std::optional<std::uint64_t> global_index;
    std::optional<double> frequency_hz;
    std::optional<double> sample_rate_hz;
    std::optional<Timestamp> time;
};

/// The part of a .sigmf-meta file that bears on reading the samples.
struct SigmfMetadata {
    std::optional<SampleType> type;
    bool byte_order_assumed = false;
    std::optional<double> sample_rate_hz;
    std::uint32_t channels = 1;
    std::uint64_t offset = 0;
    std::uint64_t trailing_bytes = 0;
    std::string dataset;
    bool metadata_only = false;
    std::string recorder;
    std::string description;
    double full_scale = 1;  ///< As in a Recording.
    std::vector<SigmfCapture> captures;
    std::string warning;  ///< Of a value that was left out.
};

/// Throws InputError, which starts with `name`. A bad value that is overridden is no error.
SigmfMetadata parse_sigmf_metadata(std::string text, const std::string& name,
                                   const RecordingOverrides& overrides);

/// Reads the next `bytes` of `input` as metadata, unless they are too many.
SigmfMetadata read_sigmf_metadata(Input& input, std::uint64_t bytes, const std::string& name,
                                  const RecordingOverrides& overrides);

}  // namespace spectrad
