#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/gain.h"
#include "core/names.h"

// What a pipeline tells its outputs. docs/wire.md gives the meaning of each field.

namespace spectrad {

enum class Trace { mean, max, min };

inline constexpr std::array<Named<Trace>, 3> trace_names{{
    {"mean", Trace::mean},
    {"max", Trace::max},
    {"min", Trace::min},
}};

constexpr std::string_view name_of(Trace trace) { return name_in(trace_names, trace); }

constexpr bool is_gpu_backend(std::string_view backend) {
    return backend == "opencl" || backend == "gles";
}

/// Who is speaking.
struct Identity {
    std::string node;
    std::string pipeline;
    std::string run;
};

/// What stays the same from one spectrum to the next, until the tuning changes.
struct Axis {
    double center_hz = 0;
    double sample_rate_hz = 0;
    double start_hz = 0;
    double step_hz = 0;
    std::uint32_t bins = 0;
    std::uint32_t fft_size = 0;
    std::string_view window;
    double rbw_hz = 0;
    std::string_view unit;

    bool operator==(const Axis&) const = default;
};

/// Where a swept spectrum belongs. A sweep's ranges come in order, each with all of its traces.
struct SweepPlace {
    std::uint64_t sweep = 0;
    std::uint32_t range = 0;
    std::uint32_t ranges = 1;  ///< In each sweep.
};

/// One trace of one spectrum. `values` lasts only for the call that is given it.
struct Spectrum {
    Trace trace = Trace::mean;
    std::uint64_t sequence = 0;
    std::int64_t time_ns = 0;
    std::uint64_t first_sample = 0;
    std::uint64_t frames = 0;
    std::uint64_t lost_samples = 0;
    Axis axis;
    std::string_view backend;
    std::span<const float> values;
    std::optional<SweepPlace> swept;
    /// More are coming as fast as they can be computed, so an output may save up a few.
    bool more_follow = false;
    double duration_s = 0;
    std::optional<Gain> gain;  ///< None where it is not known.
    std::uint64_t tuning = 0;  ///< How often the radio has been retuned.
};

enum class State { running, waiting_for_source, waiting_for_subscriber, finished, failed };

inline constexpr std::array<Named<State>, 5> state_names{{
    {"running", State::running},
    {"waiting_for_source", State::waiting_for_source},
    {"waiting_for_subscriber", State::waiting_for_subscriber},
    {"finished", State::finished},
    {"failed", State::failed},
}};

constexpr std::string_view name_of(State state) { return name_in(state_names, state); }

/// A named channel. It has no figures until a spectrum has covered it.
struct ChannelStatus {
    std::string name;
    std::optional<double> power_db;
    std::optional<double> occupancy;
};

struct DetectionStatus {
    std::uint64_t signals = 0;
    std::uint64_t signals_open = 0;
    std::uint64_t signals_dropped = 0;  ///< For want of room among the open ones.
    std::string_view power_unit;        ///< Of the channels.
    std::vector<ChannelStatus> channels;
};

/// A `csv` or `jsonl` output. A record is a sweep's rows, or an event.
struct LogStatus {
    std::string path;
    std::uint64_t records_written = 0;
    std::uint64_t records_dropped = 0;
    std::optional<std::string> problem;  ///< Why it cannot write just now.
};

struct Status {
    std::int64_t time_ns = 0;
    State state = State::running;
    std::optional<std::string> reason;  ///< Why it failed, waits, or has wrong or no spectra.
    std::string backend;
    std::string device;
    std::optional<std::string> fallback_reason;
    std::uint64_t position = 0;
    std::uint64_t samples_used = 0;
    std::uint64_t samples_lost = 0;
    std::uint64_t samples_discarded = 0;
    std::uint64_t spectra = 0;
    std::uint64_t spectra_withheld = 0;
    double load = 0;
    double clipped_fraction = 0;
    std::optional<DetectionStatus> detection;
    std::vector<LogStatus> logs;
    std::optional<Gain> gain;  ///< This and `tuning` are as in the spectra to come.
    std::uint64_t tuning = 0;
};

struct Event {
    using Value = std::variant<std::int64_t, double, std::string>;

    std::int64_t time_ns = 0;
    std::string_view kind;
    std::vector<Named<Value>> fields;
};

}  // namespace spectrad
