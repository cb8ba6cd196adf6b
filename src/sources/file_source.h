#pragma once

#include <filesystem>
#include <memory>

#include "formats/recordings/sample_type.h"
#include "sources/source.h"

namespace spectrad {

/// `format`, `start_time_ns` and `channels` override what the recording says of itself.
struct FileSettings {
    std::filesystem::path path;  ///< "-" is standard input.
    std::optional<SampleType> format;
    std::optional<std::int64_t> start_time_ns;
    std::optional<std::uint32_t> channels;
    std::optional<std::uint32_t> channel;  ///< Counted from 0; the first if unset.
    std::string recording;                 ///< Which one of an archive; the first if empty.
    bool realtime = false;
    bool loop = false;
    /// Whether a pipe's samples are being taken now. If unset, they are unless their start is
    /// known.
    std::optional<bool> live;

    bool operator==(const FileSettings&) const = default;
};

/// Samples from a recording in a file, a FIFO or standard input. A pipe's header is not read before
/// the first call of read(), which may then report `changed` or throw InputError.
std::unique_ptr<Source> make_source(const FileSettings& settings, const Tuning& tuning);

}  // namespace spectrad
