#include "sources/recordings/describe.h"

#include <fmt/core.h>

#include "core/text.h"
#include "sources/recordings/sigmf_files.h"
#include "sources/recordings/tar.h"
#include "sources/recordings/wav.h"

namespace spectrad {
namespace {

using namespace std::string_view_literals;

static_assert(recognition_bytes >= tar_block);

/// Files that would pass for noise. Samples start with one of these by chance less than once in 100
/// million.
void refuse_foreign(Input& input) {
    constexpr std::array<Named<std::string_view>, 10> kinds{{
        {"\x1f\x8b\x08\x00"sv, "compressed with gzip; unpack it"},
        {"\x1f\x8b\x08\x08", "compressed with gzip; unpack it"},
        {"\xfd\x37zXZ", "compressed with xz; unpack it"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"},
        {"BZh91AY&SY", "compressed with bzip2; unpack it"},
        {"PK\x03\x04", "a zip archive; unpack it"},
        {"fLaC", "a FLAC file; convert it to WAV"},
        {"OggS", "an Ogg file; convert it to WAV"},
        {"riff\x2e\x91\xcf\x11", "a Wave64 file; convert it to WAV or RF64"},
        {"\x93NUMPY", "a NumPy file; save the array with tofile()"},
    }};
    const auto start = input.peek(recognition_bytes);
    for (const auto& kind : kinds)
        if (start.starts_with(kind.name))
            throw input.refusal(fmt::format("is {} first", kind.value));
}

/// Why a file with this extension should not have come to be read as raw samples.
std::string_view broken_promise(std::string_view extension) {
    if (extension == ".wav") return "has no WAV header";
    if (extension == ".sigmf") return "is not a tar archive";
    if (extension == ".sigmf-data") return "has no .sigmf-meta file beside it";
    return {};
}

NameFacts facts_in_name(const Input& input) {
    return read_file_name(input.path().filename().native());
}

Recording describe_alone(Input& input, const RecordingOverrides& overrides,
                         std::string_view extension) {
    if (is_wav(input.peek(recognition_bytes)))
        return describe_wav(input, overrides, facts_in_name(input));
    if (is_tar(input.peek(recognition_bytes))) return describe_sigmf_archive(input, overrides);
    refuse_foreign(input);

    auto recording = describe_as_raw(input, overrides);
    if (const auto fault = broken_promise(extension); !fault.empty()) {
        if (!recording.facts.format)
            throw input.refusal(fmt::format("{}; to read it as raw samples, set 'format'", fault));
        recording.warn(fmt::format("{}, and is read as raw samples", fault));
    }
    return recording;
}

Recording describe_any(Input& input, const RecordingOverrides& overrides) {
    const auto extension = lower_case(input.path().extension().native());
    if (extension == ".sigmf-meta") return describe_sigmf_pair(input, overrides);
    if (extension == ".sigmf-collection")
        throw input.refusal("is a SigMF collection; name one of its recordings instead");
    if (input.peek(1).empty()) throw input.refusal("is empty");
    std::string warning;
    if (input.size() && input.path() != "-")
        if (auto recording = describe_sigmf_dataset(input, overrides, warning))
            return *std::move(recording);
    auto recording = describe_alone(input, overrides, extension);
    if (!warning.empty()) recording.warn(warning);
    return recording;
}

}  // namespace

Input open_recording(const std::filesystem::path& path) {
    std::error_code error;
    if (path != "-" && !std::filesystem::exists(path, error))
        if (const auto metadata = find_beside(path.native() + ".sigmf-meta", ".sigmf-meta"))
            return Input{*metadata};
    return Input{path};
}

Recording describe_recording(Input& input, const RecordingOverrides& overrides) {
    auto recording = describe_any(input, overrides);
    if (!overrides.recording.empty() && recording.container != Container::sigmf_archive)
        throw input.refusal("is not a SigMF archive, so 'recording' has nothing to choose from");
    return recording;
}

Recording describe_as_raw(const Input& input, const RecordingOverrides& overrides) {
    Recording recording;
    recording.settle(overrides, {}, facts_in_name(input));
    const auto& center = recording.facts.center_hz;
    recording.segments.push_back({.center_hz = center ? center->value : 0});
    if (input.size() && recording.facts.format) recording.count_samples(*input.size(), "file size");
    return recording;
}

}  // namespace spectrad
