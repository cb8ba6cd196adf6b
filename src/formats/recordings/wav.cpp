#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/units.h"
#include "formats/recordings/bytes.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/containers.h"

namespace spectrad {
namespace {

constexpr std::uint64_t pcm_tag = 1;
constexpr std::uint64_t float_tag = 3;
constexpr std::uint64_t extensible_tag = 0xFFFE;
constexpr std::size_t longest_description = std::size_t{64} * 1024;
/// A file is named a little before or after its first sample.
constexpr std::int64_t naming_delay_ns = 10 * second_ns;

struct WavFormat {
    std::uint64_t tag = 0;
    std::uint32_t channels = 0;
    double sample_rate_hz = 0;
    std::size_t number_bytes = 0;
    bool low_24_bits = false;
};

WavFormat read_format(std::string_view body, bool big_endian) {
    const auto field = [&](std::size_t offset, std::size_t width) {
        return static_cast<std::uint32_t>(number_at(body, offset, width, big_endian));
    };
    WavFormat format{field(0, 2), field(2, 2), static_cast<double>(field(4, 4)),
                     (field(14, 2) + 7) / 8};
    // The true tag is the first field of a GUID, which RIFX writers store in either order.
    if (format.tag == extensible_tag && body.size() >= 28)
        format.tag = std::min(number_at(body, 24, 4, false), number_at(body, 24, 4, true));
    // Where numbers are padded, as 24 bits in 4 bytes are, only the block size shows it.
    const auto block = field(12, 2);
    if (format.number_bytes == 3 && block == 4 * format.channels) {
        format.number_bytes = 4;
        // The extensible form pads below the number. A plain one is ALSA's S24_LE, padded above.
        format.low_24_bits = field(0, 2) == pcm_tag && field(14, 2) == 24 && !big_endian;
    }
    return format;
}

std::optional<SampleType> type_of(const WavFormat& format, bool big_endian, bool real) {
    if (format.tag != pcm_tag && format.tag != float_tag) return std::nullopt;
    const auto kind = format.tag == float_tag    ? NumberKind::floating
                      : format.number_bytes == 1 ? NumberKind::unsigned_integer
                                                 : NumberKind::signed_integer;
    if (!is_readable(kind, format.number_bytes)) return std::nullopt;
    return SampleType{kind, format.number_bytes, big_endian && format.number_bytes > 1, real,
                      format.low_24_bits};
}

/// Writers leave 0 in the fields that they do not know.
std::optional<Fact<double>> center_from(double hz, const char* origin) {
    if (hz == 0 || !is_frequency(hz)) return std::nullopt;
    return Fact<double>{hz, origin};
}

std::optional<Fact<std::int64_t>> start_from(double unix_s, const char* origin) {
    if (!(unix_s > 0 && unix_s < static_cast<double>(latest_time_ns) / 1e9)) return std::nullopt;
    return {{static_cast<std::int64_t>(unix_s) * second_ns, origin}};
}

/// The XML is flat and its values are plain, so finding them needs no parser.
std::string_view xml_value(std::string_view xml, std::string_view name) {
    for (auto at = xml.find(name); at != std::string_view::npos; at = xml.find(name, at + 1)) {
        const auto rest = xml.substr(at + name.size());
        if (!rest.starts_with("=\"") && !rest.starts_with("='") && !rest.starts_with('>')) continue;
        const auto value = rest.substr(rest[0] == '>' ? 1 : 2);
        return value.substr(0, value.find_first_of("\"'<"));
    }
    return {};
}

double xml_number(std::string_view xml, std::string_view name) {
    const auto text = xml_value(xml, name);
    double value = 0;
    if (!text.empty()) std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

Facts read_xml(std::string_view xml) {
    constexpr auto origin = "auxi chunk (XML)";
    Facts facts{.center_hz = center_from(xml_number(xml, "RadioCenterFreq"), origin),
                .start_time_ns = start_from(xml_number(xml, "UTCSeconds"), origin)};
    const auto time = match_time(xml_value(xml, "CurrentTimeUTC"), "DD-MM-YYYY hh:mm:ss");
    if (const auto ns = time ? from_utc(*time) : std::nullopt; ns && !facts.start_time_ns)
        facts.start_time_ns = {*ns, origin};
    return facts;
}

/// How far a clock is ahead of another, if that is the offset of some time zone; else 0.
std::int64_t zone_between(std::int64_t ahead_ns, std::int64_t behind_ns) {
    constexpr std::int64_t step_ns = 900 * second_ns;
    const auto difference = ahead_ns - behind_ns;
    const auto steps = std::llround(static_cast<double>(difference) / step_ns);
    const bool close = std::abs(difference - steps * step_ns) <= naming_delay_ns;
    return close && std::abs(steps) <= 56 ? steps * step_ns : 0;
}

Facts read_binary(std::string_view body, const NameFacts& name) {
    const auto& named = name.facts;
    Facts facts;
    const bool too_high = named.center_hz && named.center_hz->value >= 0x1p32;
    if (body.size() >= 36 && !too_high)
        facts.center_hz = center_from(static_cast<double>(number_at(body, 32, 4)), "auxi chunk");

    const auto field = [body](std::size_t index) {
        return static_cast<int>(number_at(body, 2 * index, 2));
    };
    // Field 2 is the day of the week.
    const auto start = from_utc({field(0), field(1), field(3), field(4), field(5), field(6)});
    if (body.size() < 16 || !start || field(7) > 999) return facts;
    const auto time_ns = *start + field(7) * std::int64_t{1'000'000};
    const auto zone_ns = name.written_in_utc && name.written_time_ns
                             ? zone_between(time_ns, *name.written_time_ns)
                             : 0;
    if (zone_ns == 0)
        facts.start_time_ns = {time_ns, "auxi chunk, taken as UTC"};
    else
        facts.start_time_ns = {std::clamp<std::int64_t>(time_ns - zone_ns, 0, latest_time_ns - 1),
                               "auxi chunk, in the time zone that the file name shows"};
    return facts;
}

/// A warning, if the file's name gives another time.
std::string compare_times(const Facts& facts, const NameFacts& name, bool known_utc) {
    if (!facts.start_time_ns || !name.written_time_ns) return {};
    const auto start_ns = facts.start_time_ns->value;
    const auto named_ns = *name.written_time_ns;
    if (std::abs(start_ns - named_ns) <= naming_delay_ns) return {};
    if (known_utc && !name.written_in_utc && zone_between(named_ns, start_ns) != 0) return {};
    auto written = format_time(named_ns);
    if (!name.written_in_utc) written.pop_back();
    return fmt::format(
        "has the time {} in its name, but its auxi chunk is taken to say {}; set 'start_time' if "
        "that is wrong",
        written, format_time(start_ns));
}

/// The centre and start in the `rcvr` chunk of Perseus.
Facts read_rcvr(std::string_view body) {
    constexpr auto origin = "rcvr chunk";
    if (body.size() < 12) return {};
    return {.center_hz = center_from(static_cast<double>(number_at(body, 0, 4)), origin),
            .start_time_ns = start_from(static_cast<double>(number_at(body, 8, 4)), origin)};
}

class WavDescriber {
public:
    WavDescriber(Input& input, const RecordingOverrides& overrides, const NameFacts& name,
                 const Facts& beside)
        : input_{input},
          overrides_{overrides},
          name_{name},
          chunks_{input.peek(12)},
          header_{.sample_rate_hz = beside.sample_rate_hz, .center_hz = beside.center_hz} {}

    Recording describe() && {
        while (const auto chunk = chunks_.next(input_)) {
            if (chunk->id != "data") {
                read_description(*chunk);
                continue;
            }
            if (!format_) throw input_.refusal("is a WAV with no 'fmt ' chunk before its samples");
            if (recording_.segments.empty()) begin_samples(*chunk, *format_);
            if (!input_.size()) break;
            if (!chunk->warning.empty()) recording_.warn(chunk->warning);
            recording_.count_samples(chunk->bytes, "WAV data");
        }
        if (recording_.segments.empty())
            throw input_.refusal("is a WAV that is truncated or damaged before its samples");
        if (input_.size()) check_end(*input_.size());

        // A description may also follow the samples.
        recording_.channels = channels_;
        recording_.settle(overrides_, header_, name_);
        recording_.use_wav_zero();
        if (recording_.facts.center_hz)
            recording_.segments[0].center_hz = recording_.facts.center_hz->value;
        return std::move(recording_);
    }

private:
    void read_description(const WavChunk& chunk) {
        const auto body = [&] {
            return input_.peek(std::min<std::uint64_t>(chunk.bytes, longest_description));
        };
        if (chunk.id == "ds64" && chunk.bytes >= 16) chunks_.use_ds64(body());
        if (chunk.id == "auxi") use_auxi(body());
        if (chunk.id == "rcvr") header_.fill_from(read_rcvr(body()));
        if (chunk.id == "fmt " && !format_ && body().size() >= 16)
            format_ = read_format(body(), chunks_.big_endian());
    }

    /// The centre and start in an `auxi` chunk, binary or XML. The file's name makes up for the
    /// binary form's 32-bit centre and, if it is in UTC, for its lack of a time zone.
    void use_auxi(std::string_view body) {
        // The XML is often UTF-16, which without its zeros is ASCII wherever it matters.
        std::string text{body};
        std::erase(text, '\0');
        // The binary form starts with a year, which no two bytes of text would make.
        const auto year = number_at(body, 0, 2);
        const bool is_xml = (year < 1970 || year > 2149) && text.find('<') < 8;
        const auto facts = is_xml ? read_xml(text) : read_binary(body, name_);
        const auto doubt = compare_times(facts, name_, is_xml);
        if (!doubt.empty() && !header_.start_time_ns && !overrides_.start_time_ns)
            recording_.warn(doubt);
        header_.fill_from(facts);
    }

    void begin_samples(const WavChunk& data, const WavFormat& format) {
        if ((format.channels == 0 || format.channels > most_channels) && !overrides_.channels)
            throw input_.refusal(fmt::format("claims {} channels; set 'channels' to 1 to {}",
                                             format.channels, most_channels));
        const bool real = name_.audio || format.channels % 2 == 1;
        channels_ = real ? format.channels : format.channels / 2;
        if (const auto type = type_of(format, chunks_.big_endian(), real))
            header_.format = {*type, "WAV header"};
        else if (!overrides_.format)
            throw input_.refusal(fmt::format(
                "is a WAV of encoding {:#x} with {} bits; only PCM of 8 to 32 bits and float of 32 "
                "or 64 can be read. Convert it, or set 'format' if the header is wrong",
                format.tag, 8 * format.number_bytes));
        if (format.low_24_bits && !overrides_.format)
            recording_.warn(fmt::format(
                "has 24 bits in 4 bytes, which are taken to be the low ones, as arecord writes "
                "them; if they are the high ones, set 'format' to {}s32",
                real ? 'r' : 'c'));
        if (is_sample_rate(format.sample_rate_hz) && !header_.sample_rate_hz)
            header_.sample_rate_hz = {format.sample_rate_hz, "WAV header"};

        recording_.channels = channels_;
        recording_.settle(overrides_, header_, name_);
        recording_.segments.push_back({data.offset, data.bytes});
        recording_.later_chunks = chunks_;
    }

    void check_end(std::uint64_t size) {
        if (chunks_.end() > size) recording_.warn("is truncated after its last sample");
        if (chunks_.end() < size)
            recording_.warn(fmt::format("ends with {} that its header does not count as samples",
                                        format_bytes(size - chunks_.end())));
    }

    Input& input_;
    const RecordingOverrides& overrides_;
    const NameFacts& name_;
    WavChunks chunks_;
    std::optional<WavFormat> format_;
    Facts header_;
    std::uint32_t channels_ = 1;
    Recording recording_{.container = Container::wav};
};

}  // namespace

bool is_wav(std::string_view start) noexcept {
    const auto magic = start.substr(0, 4);
    return magic == "RIFF" || magic == "RIFX" || magic == "RF64" || magic == "BW64";
}

Recording describe_wav(Input& input, const RecordingOverrides& overrides, const NameFacts& name,
                       const Facts& beside) {
    const auto header = input.peek(12);
    if (header.size() == 12 && !header.ends_with("WAVE"))
        throw input.refusal("is a RIFF file, but not a WAV");
    return WavDescriber{input, overrides, name, beside}.describe();
}

}  // namespace spectrad
