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

/// Whether an input starts with the header of SDRangel's .sdriq, which only its checksum marks.
bool is_sdriq(std::string_view start) noexcept;

Recording describe_sdriq(Input& input, const RecordingOverrides& overrides, const NameFacts& name);

/// The rate and centre in the .TXT file that a PortaPack writes beside a .C16 or .C8; nothing for
/// any other capture. Throws InputError for a bad value that is not overridden.
Facts read_portapack_notes(const std::filesystem::path& capture,
                           const RecordingOverrides& overrides);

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

}  // namespace spectrad
