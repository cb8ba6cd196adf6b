#pragma once

#include "analysis/pipeline_settings.h"
#include "core/settings/section.h"
#include "engine/compute_settings.h"
#include "formats/history/row.h"
#include "formats/logs/stamp_reader.h"
#include "formats/recordings/recording.h"
#include "views/pictures/frequency_scale.h"

namespace spectrad::analyze {

/// A time as the user gave it: by the clock, since 1970, or else from the input's start.
struct Moment {
    std::int64_t ns = 0;
    bool by_clock = false;
    bool has_zone = false;  ///< It ended in Z or an offset, so `ns` is in UTC.
    bool undated = false;   ///< It is a time of day, and `ns` counts from a midnight.
};

inline constexpr double longest_s = 1e9;

// These two throw InputError, which names the flag.

Moment moment_in(const config::Value& value);
/// In nanoseconds.
std::int64_t duration_in(const config::Value& value, double least_s);

/// --start, and --end or --duration.
struct TimeRange {
    Moment start;
    std::optional<Moment> end;
    std::optional<std::int64_t> duration_ns;

    /// With dates for times of day, and an end for a duration. The input's clock begins at
    /// `first_ns`, and is `zone_ns` ahead of UTC. The start is the next such time from the first
    /// minute on, or with `on_first_day` that day's even if it had passed. The end follows it.
    TimeRange dated(std::int64_t first_ns, std::int64_t zone_ns, bool on_first_day = false) const;
    /// For an input whose times are instants, and cover `extent`. A clock is this machine's.
    history::TimeSpan instants(history::TimeSpan extent) const;
};

/// What a command line says on how to turn a recording into spectra.
struct RecordingRequest {
    TimeRange time;
    RecordingOverrides overrides;
    std::optional<std::uint32_t> channel;
    PipelineSettings pipeline;
    bool size_given = false;
    ComputeSettings compute;
    /// The given flags that as a rule only a recording has use for.
    std::vector<std::string_view> recording_flags;
};

/// What analyze's command line asks for.
struct Request : RecordingRequest {
    std::vector<std::string> files, outputs, waterfalls, series, signals, emitters;
    std::optional<std::string> reference, labels;
    std::optional<logs::DateOrder> date_order;

    bool rows_given = false;     ///< Else the input's length sets `pipeline.spectrum`'s average.
    std::optional<Trace> trace;  ///< Of the waterfall.
    std::optional<FrequencyRange> band;
    DetectSettings detect;
    std::string_view detect_flag;  ///< One of the given flags that are for `detect`.

    std::optional<std::string> title;
    std::optional<report::Extent> levels, span;
    int width = 1600, height = 1200;
    std::string_view picture_flag;  ///< One of the given flags that only a picture has use for.

    bool has_flag(std::string_view name) const {
        return std::ranges::count(recording_flags, name) > 0;
    }
    bool wants_spectra() const { return !outputs.empty() || !waterfalls.empty(); }
    bool wants_signals() const { return !signals.empty() || !emitters.empty(); }
};

}  // namespace spectrad::analyze
