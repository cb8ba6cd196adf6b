#include "formats/recordings/describe.h"

#include <fmt/core.h>

#include "core/text.h"
#include "formats/recordings/containers.h"
#include "formats/recordings/tar.h"

namespace spectrad {
namespace {

static_assert(recognition_bytes >= tar_block);

/// Why a file with this extension should not have come to be read as raw samples.
std::string_view broken_promise(std::string_view extension) {
    if (extension == ".wav") return "has no WAV header";
    if (extension == ".sdriq") return "has no SDRangel header, or a damaged one";
    if (extension == ".sigmf") return "is not a tar archive";
    if (extension == ".sigmf-data") return "has no .sigmf-meta file beside it";
    return {};
}

/// The name that it had before gzip.
std::filesystem::path plain_name(const Input& input) {
    const auto& path = input.path();
    return lower_case(path.extension().native()) == ".gz" ? path.stem() : path.filename();
}

NameFacts facts_in_name(const Input& input) { return read_file_name(plain_name(input).native()); }

Recording describe_content(Input& input, const RecordingOverrides& overrides,
                           std::string_view extension) {
    const auto start = input.peek(recognition_bytes);
    if (is_wav(start)) return describe_wav(input, overrides, facts_in_name(input));
    if (is_tar(start)) return describe_sigmf_archive(input, overrides);
    if (is_sdriq(start)) return describe_sdriq(input, overrides, facts_in_name(input));
    if (const auto kind = foreign_kind(start); !kind.empty()) throw input.refusal("is " + kind);

    auto recording = describe_as_raw(input, overrides);
    if (const auto fault = broken_promise(extension); !fault.empty()) {
        if (!recording.facts.format)
            throw input.refusal(fmt::format("{}; to read it as raw samples, set 'format'", fault));
        recording.warn(fmt::format("{}, and is read as raw samples", fault));
    }
    return recording;
}

Recording describe_alone(Input& input, const RecordingOverrides& overrides) {
    const auto extension = lower_case(plain_name(input).extension().native());
    // Half of a SigMF pair is of no use without the other.
    const bool packed =
        input.size() && is_gzip(input.peek(recognition_bytes)) && !extension.starts_with(".sigmf-");
    const bool whole = !packed || input.unpack();
    if (!whole && input.peek(1).empty()) throw input.refusal("is a truncated gzip file");
    auto recording = describe_content(input, overrides, extension);
    if (!whole) recording.warn("is a truncated gzip file; it is read as far as it goes");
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
    auto recording = describe_alone(input, overrides);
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
    recording.settle(overrides, read_portapack_notes(input.path(), overrides),
                     facts_in_name(input));
    recording.runs_from(0, input.size());
    return recording;
}

}  // namespace spectrad
