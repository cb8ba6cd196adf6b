#pragma once

#include <vector>

#include "formats/recordings/file_name.h"
#include "formats/recordings/wav_chunks.h"

namespace spectrad {

inline constexpr std::uint32_t most_channels = 1024;

/// What the user says of a recording. Each value overrides the recording's own.
struct RecordingOverrides {
    std::optional<SampleType> format;
    std::optional<double> sample_rate_hz;
    std::optional<double> center_hz;
    std::optional<std::int64_t> start_time_ns;
    std::optional<std::uint32_t> channels;
    std::string recording;  ///< Which one of an archive; the first if empty.
};

enum class Container { raw, wav, sigmf, sigmf_archive, sdriq };

inline constexpr std::array<Named<Container>, 5> container_names{{
    {"raw", Container::raw},
    {"wav", Container::wav},
    {"sigmf", Container::sigmf},
    {"sigmf-archive", Container::sigmf_archive},
    {"sdriq", Container::sdriq},
}};

/// Samples that lie together in the input and share one tuning.
struct Segment {
    std::uint64_t offset = 0;
    std::uint64_t bytes = to_the_end;
    std::uint64_t lost_samples = 0;  ///< Just before it.
    std::int64_t pause_ns = 0;       ///< Time that passed just before it, apart from those.
    double center_hz = 0;
    std::optional<double> sample_rate_hz;  ///< Where it has one of its own.
};

/// What a recording is, and where its samples lie.
struct Recording {
    Container container = Container::raw;
    Facts facts;
    std::uint32_t channels = 1;
    std::optional<Fact<std::uint64_t>> samples;  ///< Of each channel. A pipe does not tell.
    std::vector<Segment> segments;               ///< Empty if it is metadata alone.
    std::optional<WavChunks> later_chunks;       ///< A WAV may go on after its first segment.
    std::vector<std::string> archived;           ///< Every recording in the archive.
    std::vector<std::string> warnings;           ///< Each goes on from the input's name.
    /// Why it cannot be played until the user has chosen, in words like a warning's.
    std::string ambiguity;
    /// What the radio's full scale has become in these samples, where 1 is their format's.
    double full_scale = 1;

    /// One sample of every channel. The format must be known.
    std::size_t record_bytes() const { return facts.format.value().value.bytes() * channels; }

    /// The recording's rate must be known.
    double rate_of(const Segment& segment) const {
        return segment.sample_rate_hz.value_or(facts.sample_rate_hz.value().value);
    }

    /// How long its samples last, if that is known. Losses and pauses do not count.
    std::optional<double> duration_s() const;

    /// Settles `facts` and `channels`: the user comes first, then the header, then the name.
    void settle(const RecordingOverrides& overrides, const Facts& header, const NameFacts& name);

    /// For settled samples that are, or were, in a WAV.
    void use_wav_zero();

    /// Makes the one segment of settled samples that go on to the end of an input of that size.
    void runs_from(std::uint64_t offset, std::optional<std::uint64_t> input_bytes);

    /// Counts the whole samples in a stretch of the input.
    void count_samples(std::uint64_t bytes, std::string_view origin);

    /// Keeps one of each, and tells whether this one is new.
    bool warn(std::string_view warning);
};

inline constexpr std::string_view partial_sample_warning =
    "is truncated in the middle of a sample, which is left out";

}  // namespace spectrad
