#pragma once

#include "formats/recordings/recording.h"
#include "sources/source.h"

namespace spectrad {

/// Reads one channel of a described recording, segment by segment, in a format that engines read.
class Playback {
public:
    /// The recording must have a format, a rate, that channel, and segments. Throws InputError if
    /// it has an ambiguity.
    Playback(Input& input, Recording recording, std::uint32_t channel, bool loop);

    const StreamInfo& info() const noexcept { return info_; }

    /// As Source::read(). Throws InputError if the system fails to read.
    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout);
    /// Like read(), but passes over at most `samples`, in a file without reading them. The count
    /// may include samples that turn out to be beyond the end.
    ReadResult skip(std::uint64_t samples, std::chrono::milliseconds timeout);

private:
    enum class Step { entered, waiting, ended };

    template <class Take>
    ReadResult advance(Take take_from_segment, std::chrono::milliseconds timeout);
    ReadResult skip_in_segment(std::uint64_t samples);
    ReadResult read_segment(std::span<std::byte> into, std::chrono::milliseconds timeout);
    void passed(std::uint64_t samples);
    void note_end_of_input();
    Step next_segment(std::chrono::milliseconds timeout);
    Step next_wav_chunk(WavChunks& chunks, std::chrono::milliseconds timeout);
    void enter(const Segment& segment);
    void announce(const Segment& segment);
    void begin_pass();
    void warn(std::string_view warning);

    Input& input_;
    Recording recording_;
    SampleType type_;
    std::size_t record_bytes_;
    std::size_t channel_offset_;
    bool loop_;
    std::vector<std::byte> unconverted_;  ///< Empty where samples go straight to the caller.
    StreamInfo info_;

    std::size_t next_segment_ = 0;
    std::optional<WavChunks> chunks_;
    std::uint64_t bytes_left_ = 0;
    bool input_ended_ = false;
    bool pass_gave_samples_ = false;

    std::uint64_t position_ = 0;  ///< Samples given and lost, in all passes, at the present rate.
    std::int64_t other_ns_ = 0;   ///< The time of pauses, and of samples at earlier rates.
    std::uint64_t gap_to_report_ = 0;
    std::optional<Segment> change_to_report_;
};

}  // namespace spectrad
