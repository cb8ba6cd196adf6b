#pragma once

#include <functional>
#include <mutex>

#include "station/station.h"
#include "support/signals.h"

// Stand-ins for the three things that a pipeline joins.

namespace spectrad::test {

/// A source whose reads the test writes.
struct ScriptedSource final : Source {
    using Read = std::function<ReadResult(std::span<std::byte>)>;

    ScriptedSource(Pace how, StreamInfo what, Read script)
        : pacing{how}, stream{std::move(what)}, on_read{std::move(script)} {}

    Pace pace() const noexcept override { return pacing; }
    std::string name() const override { return "the script"; }
    const StreamInfo& info() const noexcept override { return stream; }
    std::string problem() const override { return "the script says so"; }
    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds) override {
        return on_read(into);
    }

    Pace pacing;
    StreamInfo stream;
    Read on_read;
};

/// Gives `samples`, which must outlive it, in reads of 1 to `longest_read` samples.
ScriptedSource::Read in_random_reads(const Bytes& samples, SampleFormat format,
                                     std::size_t longest_read, std::uint32_t seed);

/// All that a pipeline has published.
struct Record {
    /// One trace of one range, as a subscriber gets it.
    struct Kept : Heading {
        Trace trace;
        Axis axis;
        std::uint64_t first_sample;
        std::size_t range, ranges;
        std::vector<float> db;
    };
    std::mutex mutex;
    std::vector<Kept> spectra;
    std::vector<Status> statuses;
    std::vector<Event> events;
    /// If set, it is given the results instead.
    std::function<void(const Spectra&)> on_spectra;

    void keep(const Spectra& whole);
    Sinks as_sinks();
};

/// The CPU engine, with `before_collect` called ahead of each batch; its false loses the batch.
/// Like a GPU's engine, it holds no frames back.
EngineMaker meddled_engine(std::function<bool()> before_collect);

EngineMaker cpu_engine(InstructionSet instruction_set = InstructionSet::best);

/// One analysis, alone on a source.
std::shared_ptr<Analysis> make_analysis(const PipelineSettings& settings,
                                        std::unique_ptr<Source> source,
                                        const EngineMaker& make_engine, Record& record);

Analysis::Ending run_pipeline(const PipelineSettings& settings, ScriptedSource source,
                              const EngineMaker& make_engine, Record& record);

}  // namespace spectrad::test
