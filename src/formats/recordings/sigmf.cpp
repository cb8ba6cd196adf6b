#include "formats/recordings/sigmf.h"

#include <algorithm>

#include "formats/recordings/containers.h"

namespace spectrad {
namespace {

/// A year at 9 MS/s. An index that leaps further is no count of lost samples.
constexpr std::uint64_t most_lost = std::uint64_t{1} << 48;

constexpr std::string_view wav_converter = "Official SigMF WAV converter";

/// Sorts the captures, counts them from the dataset's first sample, and makes one start there.
/// Gives the place of the first one that the metadata itself has.
std::size_t put_in_order(SigmfMetadata& metadata) {
    auto& captures = metadata.captures;
    const auto earlier = [](auto& one, auto& other) {
        return one.sample_start < other.sample_start;
    };
    if (!std::is_sorted(captures.begin(), captures.end(), earlier))
        std::stable_sort(captures.begin(), captures.end(), earlier);
    // Writers disagree on whether sample_start includes core:offset.
    if (!captures.empty() && captures[0].sample_start >= metadata.offset)
        for (auto& capture : captures) capture.sample_start -= metadata.offset;
    if (!captures.empty() && captures[0].sample_start == 0) return 0;
    captures.emplace(captures.begin());
    return 1;
}

/// Tells from each capture's global_index how many samples were lost before it.
class LossCounter {
public:
    explicit LossCounter(std::uint64_t offset) : offset_{offset} {}

    /// Nothing is lost before the `first` capture, which only sets the baseline.
    std::uint64_t lost_before(const SigmfCapture& capture, bool first, Recording& recording) {
        if (!capture.global_index) return 0;
        // Unsigned arithmetic: an index that falls behind gives a huge difference.
        const auto lead = *capture.global_index - capture.sample_start;
        // Captures with no index count from core:offset, unless the writer leaves that out.
        if (!std::exchange(indexed_, true) && lead >= offset_) lead_ = offset_;
        const auto lost = lead - std::exchange(lead_, lead);
        if (first || capture.sample_start == 0) return 0;
        if (lost > most_lost - total_) {
            recording.warn("has a core:global_index that falls back or leaps; it is not used");
            return 0;
        }
        total_ += lost;
        return lost;
    }

    std::uint64_t total() const { return total_; }

private:
    std::uint64_t offset_;
    bool indexed_ = false;
    std::uint64_t lead_ = 0;
    std::uint64_t total_ = 0;
};

/// The time that samples, lost ones too, account for, through changes of rate.
class SampleTime {
public:
    explicit SampleTime(double rate_hz) : rate_hz_{rate_hz} {}

    double rate_hz() const { return rate_hz_; }

    std::int64_t ns_before(std::uint64_t position) const {
        const auto longest_ns = duration_ns(UINT64_MAX, 1);
        return std::min(base_ns_ + duration_ns(position - base_position_, rate_hz_), longest_ns);
    }

    void change_rate(std::uint64_t position, double rate_hz) {
        if (rate_hz == rate_hz_) return;
        base_ns_ = ns_before(position);
        base_position_ = position;
        rate_hz_ = rate_hz;
    }

private:
    double rate_hz_;
    std::uint64_t base_position_ = 0;
    std::int64_t base_ns_ = 0;
};

/// Tells from each capture's datetime how much time passed that no sample accounts for.
class PauseCounter {
public:
    std::int64_t pause_before(const Timestamp& stamp, std::int64_t sampled_ns, double rate_hz,
                              Recording& recording) {
        const auto implied_start = stamp.ns - sampled_ns;
        if (!start_ns_) {
            start_ns_ = implied_start;
            resolution_ns_ = stamp.resolution_ns;
            return 0;
        }
        // Stamps are rounded, and a pause shorter than a sample is none.
        const auto rounding = std::max(stamp.resolution_ns, resolution_ns_);
        const auto least =
            std::max(std::min<std::int64_t>(rounding, 1'000'000), duration_ns(1, rate_hz));
        const auto pause = implied_start - (*start_ns_ + total_ns_);
        if (pause < -std::max(second_ns, least))
            recording.warn("has a core:datetime that goes backwards; time runs on instead");
        if (pause < least) return 0;
        total_ns_ += pause;
        return pause;
    }

private:
    std::optional<std::int64_t> start_ns_;
    std::int64_t resolution_ns_ = 0;
    std::int64_t total_ns_ = 0;
};

Facts facts_in(const SigmfMetadata& metadata) {
    const std::string origin = "SigMF metadata";
    Facts facts;
    if (metadata.type) facts.format = {*metadata.type, origin};
    if (metadata.sample_rate_hz) facts.sample_rate_hz = {*metadata.sample_rate_hz, origin};
    for (const auto& capture : metadata.captures) {
        if (capture.sample_start > 0 && facts.center_hz) break;
        if (capture.frequency_hz) facts.center_hz = {*capture.frequency_hz, origin};
        if (capture.sample_rate_hz && capture.sample_start == 0)
            facts.sample_rate_hz = {*capture.sample_rate_hz, origin};
        if (capture.time && capture.sample_start == 0 && !facts.start_time_ns)
            facts.start_time_ns = {capture.time->ns, origin};
    }
    return facts;
}

/// Where only a later capture has a time, counts back from it to the first sample.
void count_back(const Timestamp& stamp, std::int64_t sampled_ns, Facts& facts) {
    const auto start_ns = stamp.ns - sampled_ns;
    if (!facts.start_time_ns && start_ns >= 0)
        facts.start_time_ns = {start_ns, "SigMF metadata, counted back from a later capture"};
}

void lay_out(const SigmfMetadata& metadata, std::size_t first_stated, const SigmfDataset& dataset,
             const RecordingOverrides& overrides, Recording& recording) {
    const auto& captures = metadata.captures;
    const auto& rate = recording.facts.sample_rate_hz;
    const auto record_bytes = recording.record_bytes();
    const auto end =
        dataset.offset + dataset.bytes - std::min(metadata.trailing_bytes, dataset.bytes);
    LossCounter losses{metadata.offset};
    PauseCounter pauses;
    SampleTime time{rate ? rate->value : 1};
    Segment next{.offset = dataset.offset,
                 .center_hz = recording.facts.center_hz ? recording.facts.center_hz->value : 0};
    recording.count_samples(0, "size of the dataset");

    for (std::size_t at = 0; at < captures.size(); ++at) {
        const auto& capture = captures[at];
        next.offset += std::min(capture.header_bytes, end - next.offset);
        const auto room = end - next.offset;
        if (room == 0) {
            if (at > 0) recording.warn("is truncated: some of its captures lie beyond its end");
            break;
        }
        next.lost_samples += losses.lost_before(capture, at == first_stated, recording);
        if (capture.frequency_hz && !overrides.center_hz) next.center_hz = *capture.frequency_hz;
        const auto position = capture.sample_start + losses.total();
        if (capture.sample_rate_hz && !overrides.sample_rate_hz)
            time.change_rate(position, *capture.sample_rate_hz);
        if (capture.time && rate) {
            const auto sampled_ns = time.ns_before(position);
            count_back(*capture.time, sampled_ns, recording.facts);
            next.pause_ns +=
                pauses.pause_before(*capture.time, sampled_ns, time.rate_hz(), recording);
        }
        const auto count =
            at + 1 < captures.size() ? captures[at + 1].sample_start - capture.sample_start : room;
        if (count == 0) continue;
        next.bytes = count <= room / record_bytes ? count * record_bytes : room;
        if (rate && time.rate_hz() != rate->value) next.sample_rate_hz = time.rate_hz();
        recording.count_samples(next.bytes, {});
        if (next.bytes >= record_bytes) recording.segments.push_back(next);
        next = {.offset = next.offset + next.bytes, .center_hz = next.center_hz};
    }
}

bool has_several(const std::vector<SigmfCapture>& captures,
                 std::optional<double> SigmfCapture::*member,
                 const std::optional<Fact<double>>& first) {
    return first && std::ranges::any_of(captures, [&](const SigmfCapture& capture) {
               return (capture.*member).value_or(first->value) != first->value;
           });
}

/// The converter's time is when the WAV was last copied or changed.
void drop_converters_time(SigmfMetadata& metadata) {
    if (metadata.recorder == wav_converter && metadata.captures.size() == 1)
        metadata.captures[0].time.reset();
}

/// The converter copies a WAV's bytes, and calls them real and signed whatever they are.
/// Gives what the WAV's name told.
std::optional<NameFacts> undo_wav_conversion(SigmfMetadata& metadata, const NameFacts& name) {
    auto& type = metadata.type;
    if (metadata.recorder != wav_converter || !type || !type->real) return std::nullopt;
    drop_converters_time(metadata);
    constexpr std::string_view lead = "converted from ";
    auto original = metadata.description.starts_with(lead)
                        ? read_file_name(metadata.description.substr(lead.size()))
                        : name;
    original.facts.fill_from(name.facts);
    if (type->number_bytes == 1) type->kind = NumberKind::unsigned_integer;
    if (metadata.channels % 2 == 0 && !original.audio) {
        type->real = false;
        metadata.channels /= 2;
    }
    return original;
}

}  // namespace

Recording describe_sigmf(SigmfMetadata metadata, const std::optional<SigmfDataset>& dataset,
                         const RecordingOverrides& overrides, const NameFacts& name) {
    const auto wav_name = undo_wav_conversion(metadata, name);
    const auto first_stated = put_in_order(metadata);
    Recording recording{.container = Container::sigmf, .channels = metadata.channels};
    recording.full_scale = metadata.full_scale;
    const auto stated = facts_in(metadata);
    recording.settle(overrides, stated, wav_name ? *wav_name : name);
    if (wav_name) recording.use_wav_zero();
    if (!metadata.warning.empty()) recording.warn(metadata.warning);
    if (metadata.byte_order_assumed && !overrides.format)
        recording.warn("has a core:datatype without _le or _be; it is read as little-endian");
    const auto& captures = metadata.captures;
    if (overrides.center_hz && has_several(captures, &SigmfCapture::frequency_hz, stated.center_hz))
        recording.warn("was recorded at several frequencies; 'center_frequency' replaces them all");
    if (overrides.sample_rate_hz &&
        has_several(captures, &SigmfCapture::sample_rate_hz, stated.sample_rate_hz))
        recording.warn("was recorded at several rates; 'sample_rate' replaces them all");
    if (dataset && recording.facts.format)
        lay_out(metadata, first_stated, *dataset, overrides, recording);
    return recording;
}

bool only_restates_wav(const SigmfMetadata& metadata) {
    return metadata.type && metadata.type->real && metadata.captures.size() <= 1;
}

Recording describe_sigmf_wav(SigmfMetadata metadata, Input& input,
                             const RecordingOverrides& overrides, const NameFacts& name) {
    drop_converters_time(metadata);
    auto stated = facts_in(metadata);
    // Not every converter names itself, so the time counts only where the WAV tells none.
    const auto start = std::exchange(stated.start_time_ns, std::nullopt);
    auto recording = describe_wav(input, overrides, name, stated);
    recording.container = Container::sigmf;
    recording.facts.fill_from({.start_time_ns = start});
    if (!metadata.warning.empty()) recording.warn(metadata.warning);
    return recording;
}

}  // namespace spectrad
