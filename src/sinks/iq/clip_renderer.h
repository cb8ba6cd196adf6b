#pragma once

#include <functional>
#include <stdexcept>

#include "dsp/down_converter.h"
#include "sinks/iq/clip_planner.h"

namespace spectrad::iq {

/// The samples of a clip were gone before they could be read, or there never were enough.
struct SamplesGone : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Its output is in the antenna's order, whatever the stream's is.
dsp::DownConverter converter_for(const SampleStream& stream, double rate_hz);

/// Turns cuts into the bytes of clips, a little at a time. One thread.
class ClipRenderer {
public:
    using Write = std::function<void(std::span<const std::byte>)>;

    /// Both must outlive it.
    ClipRenderer(const ClipSettings& settings, const SampleHistory& history)
        : settings_{settings}, history_{history} {}

    /// What render() writes at most.
    std::uint64_t most_bytes(const Cut& cut) const;
    /// Throws SamplesGone, and what `write` throws.
    ClipFacts render(const Cut& cut, const Write& write);

private:
    using Samples = std::span<dsp::Complex>;
    using Take = std::function<void(Samples)>;

    double outputs_per_input(const Cut& cut) const;
    void read(const Cut& cut, const SampleHistory::Piece& piece, const Write& take);
    void copy(const Cut& cut, ClipFacts& clip, const Write& write);
    void decode(const Cut& cut, ClipFacts& clip, const Take& take);
    void resample(const Cut& cut, ClipFacts& clip, const Take& take);
    void convert(const Cut& cut, ClipFacts& clip, const Take& take);
    double gain_for(const Cut& cut, ClipFacts clip);
    void annotate(const Cut& cut, ClipFacts& clip) const;

    const ClipSettings& settings_;
    const SampleHistory& history_;
    std::optional<dsp::DownConverter> converter_;
    SampleStream converted_stream_;
    std::vector<std::byte> input_, output_;
    std::vector<dsp::Complex> samples_;
};

}  // namespace spectrad::iq
