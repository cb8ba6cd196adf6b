#pragma once

#include <filesystem>

#include "core/settings/section.h"
#include "sinks/sink.h"

// A kind of output is an OutputKind, which reads an Output, which opens a Destination, which gives
// each run a Sink.

namespace spectrad {

class Output;

/// What an output can know of the run that will feed it, before the source is opened.
struct RunOutline {
    std::vector<Trace> traces;
    std::vector<Axis> axes;  ///< One for each range.
    bool swept = false;
    bool live = false;   ///< Its source cannot wait.
    bool waits = false;  ///< Its source has no pace of its own, and keeps that of the sinks.
    bool follows_clock = false;  ///< Its samples are being taken now, even if they can wait.
    std::string calibration;     ///< Any text that changes when that does; empty for none.
    SampleStream samples;        ///< As they are expected to be.
    /// How far a sink's samples can be ahead of the frames that have been computed.
    std::uint64_t samples_in_flight = 0;
    /// How long a signal can take to be reported, from its start. None without `detect`.
    std::optional<double> signal_delay_s;
    bool has_alarms = false;
    double period_s = 0;  ///< From one result to the next. A sweep may well take longer.
    std::vector<std::pair<std::string, FrequencyRange>> channels;

    /// Of all the levels of one result, as floats.
    std::uint64_t result_bytes() const {
        std::uint64_t bins = 0;
        for (const auto& axis : axes) bins += axis.bins;
        return bins * traces.size() * sizeof(float);
    }
};

/// An output, and the run that feeds it.
struct Use {
    std::shared_ptr<const Output> output;
    RunOutline run;
    std::string pipeline;
    std::vector<std::shared_ptr<const Output>> earlier;  ///< In that pipeline's `outputs`.
};
using Uses = std::vector<Use>;

/// An endpoint, a file or the like. It outlives runs, so that a reload loses no subscriber and
/// nothing that is queued. It is given only outputs of the class that opened it, at its own place,
/// and one thread at a time calls it.
class Destination {
public:
    virtual ~Destination() = default;

    /// If not, it is retired and opened anew. Throws InputError if that would not help either.
    virtual bool can_serve(const Output&) const { return true; }
    /// Whether that place cannot be opened while this one is.
    virtual bool is_in_way_of(std::string_view /*place*/) const { return false; }
    /// From now on these are all its uses. Runs that have a sink on it go on.
    virtual void adapt(const Uses&) {}
    virtual std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) = 0;
    /// A reload will not be taken back now. These are all the daemon's uses, at any place.
    virtual void settle(const Uses&) {}

    /// Closes it while the daemon goes on, so it must not wait for long.
    virtual void retire() {}
    /// At the exit, all are closed and then all are awaited. What is published later is dropped.
    virtual void close() { retire(); }
    virtual void await_end() {}

    // Any thread may call these three, which never wait.
    /// The daemon has been told to stop, and ends within a second whether this has or not.
    virtual void hurry() {}
    virtual bool has_ended() const { return true; }
    /// Records that should have been kept and were not. `at_exit` adds what is still queued.
    virtual std::uint64_t records_lost(bool /*at_exit*/) const { return 0; }
};

/// One item of a pipeline's `outputs`. It never changes, and only open() touches the system.
class Output {
public:
    /// An earlier user of the same place.
    struct Neighbour {
        std::string pipeline;
        const Output* output;  ///< Null if it is that pipeline's source.
    };

    /// Outputs with one `place` share a destination. For a file it is the absolute path.
    Output(std::string_view noun, std::string place, config::Origin origin)
        : noun_{noun}, place_{std::move(place)}, origin_{std::move(origin)} {}
    virtual ~Output() = default;

    const std::string& place() const { return place_; }
    const config::Origin& origin() const { return origin_; }

    /// Throws InputError if this one, of `pipeline`, cannot share its place. By default none can.
    virtual void check_sharing(std::string_view pipeline, const Neighbour& earlier) const;
    /// Throws InputError if it cannot serve that run. Returns warnings.
    virtual std::vector<std::string> check(const RunOutline&) const { return {}; }
    /// For `spectrad check`. `all` are the uses of its place.
    virtual std::string description(const RunOutline& run, const Uses& all) const = 0;
    /// What it needs even while all goes well.
    virtual std::uint64_t memory_bytes(const RunOutline&) const { return 0; }
    /// Whether a run may go on when a reload puts `other`, of the same class and place, for this.
    virtual bool has_same_sink(const Output& other, const RunOutline& run) const = 0;

    virtual bool is_encrypted() const { return false; }
    /// A copy that admits no client whose key file is gone, or null if there is none such.
    virtual std::shared_ptr<const Output> without_missing_keys() const { return nullptr; }

    /// `all` are the uses of its place, which may take a moment to come free if it `was_ours`.
    virtual std::unique_ptr<Destination> open(const Uses& all, bool was_ours) const = 0;

private:
    std::string_view noun_;  ///< Such as "a log".
    std::string place_;
    config::Origin origin_;
};

/// What an output's keys may refer to.
struct OutputContext {
    std::filesystem::path folder;  ///< The one that paths are relative to.
    std::vector<Trace> traces;

    /// The one that the key `trace` names, or else the pipeline's first.
    Trace trace_in(const config::Section& section) const;
    /// The absolute path of a file that is to be written.
    std::string file_at(const config::Value& value) const;
};

/// To follow an error from the system: where this service may write, if it has a sandbox.
std::string advice_on_folders();

struct OutputKind {
    std::string_view name;
    config::KeyGroup keys;
    std::shared_ptr<const Output> (*read)(const config::Section&, const OutputContext&);
};

std::span<const OutputKind> output_kinds();

/// Those of `uses` that are at that place.
Uses uses_at(const Uses& uses, std::string_view place);

}  // namespace spectrad
