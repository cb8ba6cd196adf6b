#include "formats/recordings/describe.h"

#include <fmt/core.h>
#include <zlib.h>

#include <sstream>

#include "core/text.h"
#include "core/unicode.h"
#include "core/units.h"
#include "formats/recordings/bytes.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/containers.h"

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

constexpr std::size_t sdriq_header_bytes = 32, sdriq_checked_bytes = 28;

/// Older versions count seconds and newer ones milliseconds. Only in 1970 could that be in doubt.
std::optional<std::int64_t> sdriq_start(std::uint64_t stamp) {
    const std::int64_t unit_ns = stamp < latest_time_ns / second_ns ? second_ns : 1'000'000;
    if (stamp == 0 || stamp >= static_cast<std::uint64_t>(latest_time_ns / unit_ns))
        return std::nullopt;
    return static_cast<std::int64_t>(stamp) * unit_ns;
}

/// Whether an input starts with the header of SDRangel's .sdriq, which only its checksum marks.
bool is_sdriq(std::string_view start) noexcept {
    return start.size() >= sdriq_header_bytes &&
           number_at(start, sdriq_checked_bytes, 4) ==
               crc32(0, reinterpret_cast<const Bytef*>(start.data()), sdriq_checked_bytes);
}

Recording describe_sdriq(Input& input, const RecordingOverrides& overrides, const NameFacts& name) {
    const auto header = input.peek(sdriq_header_bytes);
    const std::string origin = "SDRangel header";
    Facts stated;
    if (const auto bits = number_at(header, 20, 4); bits == 16 || bits == 24)
        stated.format = {parse_sample_type(bits == 16 ? "cs16" : "cs24in32"), origin};
    else if (!overrides.format)
        throw input.refusal(fmt::format(
            "is an SDRangel recording that claims {} bits, not 16 or 24; set 'format'", bits));
    if (const auto hz = static_cast<double>(number_at(header, 0, 4)); is_sample_rate(hz))
        stated.sample_rate_hz = {hz, origin};
    if (const auto hz = static_cast<double>(number_at(header, 4, 8)); hz > 0 && is_frequency(hz))
        stated.center_hz = {hz, origin};
    if (const auto ns = sdriq_start(number_at(header, 12, 8))) stated.start_time_ns = {*ns, origin};

    Recording recording{.container = Container::sdriq};
    recording.settle(overrides, stated, name);
    recording.runs_from(sdriq_header_bytes, input.size());
    return recording;
}

constexpr std::size_t largest_notes = std::size_t{64} * 1024;

std::string text_in(Input& notes) {
    if (notes.size().value_or(to_the_end) > largest_notes)
        throw notes.refusal("is not a PortaPack's notes, which are a file of at most 64 KiB");
    try {
        return decoded_text(notes.take(largest_notes));
    } catch (const EncodingError& error) {
        throw notes.refusal(error.what());
    }
}

/// The rate and centre in the .TXT file that a PortaPack writes beside a .C16 or .C8; nothing for
/// any other capture. Throws InputError for a bad value that is not overridden.
Facts read_portapack_notes(const std::filesystem::path& capture,
                           const RecordingOverrides& overrides) {
    const auto extension = lower_case(capture.extension().native());
    if (extension != ".c16" && extension != ".c8") return {};
    if (overrides.sample_rate_hz && overrides.center_hz) return {};
    const auto path = find_beside(capture, ".txt");
    if (!path) return {};

    Input notes{*path};
    Facts facts;
    std::istringstream lines{text_in(notes)};
    for (std::string line; std::getline(lines, line);) {
        const auto equals = line.find('=');
        const auto key = lower_case(trimmed(line.substr(0, equals)));
        const auto hertz = [&](bool (*fits)(double)) {
            try {
                const double hz = parse_quantity(line.substr(equals + 1), Quantity::frequency);
                if (!fits(hz)) throw InputError{fmt::format("{} is out of range", hz)};
                return Fact<double>{hz, "PortaPack notes"};
            } catch (const InputError& error) {
                throw notes.refusal(
                    fmt::format("has a bad {0}: {1}. Mend it, or set '{0}'", key, error.what()));
            }
        };
        if (key == "sample_rate" && !overrides.sample_rate_hz)
            facts.sample_rate_hz = hertz(is_sample_rate);
        if (key == "center_frequency" && !overrides.center_hz)
            facts.center_hz = hertz(is_frequency);
    }
    return facts;
}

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
