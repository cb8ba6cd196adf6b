#include <fmt/core.h>

#include <algorithm>

#include "core/units.h"
#include "formats/recordings/bytes.h"
#include "formats/recordings/containers.h"
#include "formats/recordings/wav_radio.h"

namespace spectrad {
namespace {

constexpr std::uint64_t pcm_tag = 1;
constexpr std::uint64_t float_tag = 3;
constexpr std::uint64_t extensible_tag = 0xFFFE;
constexpr std::size_t longest_description = std::size_t{64} * 1024;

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
        if (chunk.id == "auxi") use_auxi(read_auxi(body(), name_));
        if (chunk.id == "rcvr") header_.fill_from(read_rcvr(body()));
        if (chunk.id == "fmt " && !format_ && body().size() >= 16)
            format_ = read_format(body(), chunks_.big_endian());
    }

    void use_auxi(const AuxiFacts& auxi) {
        if (!auxi.time_warning.empty() && !header_.start_time_ns && !overrides_.start_time_ns)
            recording_.warn(auxi.time_warning);
        header_.fill_from(auxi.facts);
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
