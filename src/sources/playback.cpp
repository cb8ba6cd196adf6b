#include "sources/playback.h"

#include <algorithm>

#include "core/log.h"
#include "formats/recordings/calendar.h"
#include "sources/convert.h"

namespace spectrad {
namespace {

/// Stays in the second-level cache between the read and the conversion.
constexpr std::size_t conversion_bytes = std::size_t{128} * 1024;

/// A recording with long pauses that loops at full speed runs through centuries. Time then stands.
std::int64_t later(std::int64_t time_ns, std::int64_t by_ns) {
    return time_ns + std::min(by_ns, latest_time_ns - time_ns);
}

}  // namespace

Playback::Playback(Input& input, Recording recording, std::uint32_t channel, bool loop)
    : input_{input},
      recording_{std::move(recording)},
      type_{recording_.facts.format.value().value},
      record_bytes_{recording_.record_bytes()},
      channel_offset_{channel * type_.bytes()},
      loop_{loop},
      info_{.format = engine_format(type_),
            .full_scale = recording_.full_scale,
            .real = type_.real,
            .sample_rate_hz = recording_.rate_of(recording_.segments.at(0)),
            .center_hz = recording_.segments.at(0).center_hz} {
    if (!recording_.ambiguity.empty()) throw input.refusal(recording_.ambiguity);
    if (const auto& start = recording_.facts.start_time_ns) info_.start_time_ns = start->value;
    if (recording_.samples) info_.samples = recording_.samples->value;
    info_.clip_level = 1 / std::max(info_.full_scale, 1.0);  // The format ends before that.
    info_.stored = input.size().has_value();
    if (!is_engine_format(type_) || recording_.channels > 1) unconverted_.resize(conversion_bytes);
    begin_pass();
}

ReadResult Playback::read(std::span<std::byte> into, std::chrono::milliseconds timeout) {
    return advance([&] { return read_segment(into, timeout); }, timeout);
}

ReadResult Playback::skip(std::uint64_t samples, std::chrono::milliseconds timeout) {
    return advance([&] { return skip_in_segment(samples); }, timeout);
}

template <class Take>
ReadResult Playback::advance(Take take_from_segment, std::chrono::milliseconds timeout) {
    for (;;) {
        if (gap_to_report_ > 0) return {ReadStatus::gap, std::exchange(gap_to_report_, 0)};
        if (change_to_report_) {
            announce(*change_to_report_);
            change_to_report_.reset();
            return {ReadStatus::changed};
        }
        if (bytes_left_ >= record_bytes_ && !input_ended_) {
            const auto result = take_from_segment();
            if (result.status != ReadStatus::end_of_stream) return result;
            note_end_of_input();
        }
        const auto step = input_ended_ ? Step::ended : next_segment(timeout);
        if (step == Step::waiting) return {ReadStatus::timeout};
        if (step == Step::entered) continue;
        if (!loop_ || !pass_gave_samples_) return {ReadStatus::end_of_stream};
        begin_pass();
    }
}

ReadResult Playback::read_segment(std::span<std::byte> into, std::chrono::milliseconds timeout) {
    const bool direct = unconverted_.empty();
    const auto room = direct ? into : std::span{unconverted_};
    const auto count =
        std::min<std::uint64_t>({into.size() / bytes_per_sample(info_.format),
                                 room.size() / record_bytes_, bytes_left_ / record_bytes_});
    const auto result = input_.read(room.first(count * record_bytes_), record_bytes_, timeout);
    if (result.status != ReadStatus::ok) return result;
    if (!direct)
        convert_samples(type_, room.data() + channel_offset_, record_bytes_, result.samples,
                        into.data());
    passed(result.samples);
    return result;
}

ReadResult Playback::skip_in_segment(std::uint64_t samples) {
    if (input_.peek(record_bytes_).size() < record_bytes_) return {ReadStatus::end_of_stream};
    // A pipe's end shows only when it is reached, so no leap may be long enough to overflow.
    constexpr std::uint64_t longest_leap_bytes = std::uint64_t{1} << 40;
    samples = std::min(samples, std::min(bytes_left_, longest_leap_bytes) / record_bytes_);
    input_.seek(input_.position() + samples * record_bytes_);
    passed(samples);
    return {ReadStatus::ok, samples};
}

void Playback::passed(std::uint64_t samples) {
    if (bytes_left_ != to_the_end) bytes_left_ -= samples * record_bytes_;
    position_ += samples;
    pass_gave_samples_ = true;
}

void Playback::note_end_of_input() {
    input_ended_ = true;
    if (bytes_left_ != to_the_end)
        warn(truncation_warning);
    else if (!input_.peek(1).empty())
        warn(partial_sample_warning);
}

Playback::Step Playback::next_segment(std::chrono::milliseconds timeout) {
    if (next_segment_ < recording_.segments.size()) {
        const auto& segment = recording_.segments[next_segment_++];
        enter(segment);
        gap_to_report_ = segment.lost_samples;
        position_ += segment.lost_samples;
        const bool paused = segment.pause_ns > 0 && recording_.facts.start_time_ns;
        other_ns_ = later(other_ns_, segment.pause_ns);
        if (paused || segment.center_hz != info_.center_hz ||
            recording_.rate_of(segment) != info_.sample_rate_hz)
            change_to_report_ = segment;
        return Step::entered;
    }
    const auto step = chunks_ ? next_wav_chunk(*chunks_, timeout) : Step::ended;
    if (step == Step::ended && bytes_left_ > 0) warn(partial_sample_warning);
    return step;
}

Playback::Step Playback::next_wav_chunk(WavChunks& chunks, std::chrono::milliseconds timeout) {
    if (!chunks.wait_for_next(input_, timeout)) return Step::waiting;
    const auto chunk = chunks.next(input_);
    if (!chunk) {
        chunks_.reset();
        return Step::ended;
    }
    if (!chunk->warning.empty()) warn(chunk->warning);
    if (chunk->id != "data") return Step::entered;
    // Where a size was wrong, the last sample goes on in this chunk.
    if (bytes_left_ > 0 && chunk->warning.empty()) warn(partial_sample_warning);
    enter({chunk->offset, chunk->bytes});
    return Step::entered;
}

void Playback::enter(const Segment& segment) {
    input_.seek(segment.offset);
    bytes_left_ = segment.bytes;
}

void Playback::announce(const Segment& segment) {
    const double rate_hz = recording_.rate_of(segment);
    if (rate_hz != info_.sample_rate_hz)
        other_ns_ =
            later(other_ns_, duration_ns(std::exchange(position_, 0), info_.sample_rate_hz));
    info_.sample_rate_hz = rate_hz;
    info_.center_hz = segment.center_hz;
    if (const auto& start = recording_.facts.start_time_ns)
        info_.start_time_ns =
            later(later(start->value, other_ns_), duration_ns(position_, rate_hz));
}

void Playback::begin_pass() {
    next_segment_ = 0;
    chunks_ = recording_.later_chunks;
    bytes_left_ = 0;
    input_ended_ = false;
    pass_gave_samples_ = false;
}

void Playback::warn(std::string_view warning) {
    if (recording_.warn(warning)) log::warning("{} {}", input_.name(), warning);
}

}  // namespace spectrad
