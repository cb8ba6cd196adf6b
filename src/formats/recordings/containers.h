#pragma once

#include <string>
#include <string_view>

#include "formats/recordings/recording.h"

// What describe_recording() asks of each kind of file.

namespace spectrad {

/// Whether an input that starts with these bytes is a WAV: RIFF, RIFX, RF64 or BW64.
bool is_wav(std::string_view start) noexcept;

/// Reads the whole of a file's structure, or a pipe's as far as its first samples.
/// The rate and centre in metadata `beside` it come before its own.
Recording describe_wav(Input& input, const RecordingOverrides& overrides, const NameFacts& name,
                       const Facts& beside = {});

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

bool is_gzip(std::string_view start) noexcept;

/// What a file that starts with these bytes is, if it would only pass for noise as raw samples:
/// "a FLAC file; convert it to WAV first". Empty if it may be samples.
std::string foreign_kind(std::string_view start);

inline constexpr std::size_t tar_block = 512;

/// Whether an input that starts with this block is a tar archive.
bool is_tar(std::string_view start) noexcept;

struct TarMember {
    std::string path;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;  ///< As its header claims.
    bool sparse = false;      ///< Stored without its holes, so its bytes are not the file's.
};

/// Walks forwards through the files of a ustar, pax or GNU archive.
class TarMembers {
public:
    /// Leaves `input` at the member's first byte. Nothing at the end or at a damaged header.
    std::optional<TarMember> next(Input& input);

    /// Whether the walk ended at something other than the archive's end.
    bool damaged() const noexcept { return damaged_; }

private:
    std::uint64_t next_ = 0;
    bool damaged_ = false;
};

}  // namespace spectrad
