#pragma once

#include "analysis/pipeline_settings.h"
#include "engine/compute_settings.h"
#include "formats/logs/stamp_reader.h"
#include "formats/recordings/recording.h"
#include "tasks/analyze/time_range.h"
#include "views/pictures/frequency_scale.h"

namespace spectrad::analyze {

/// What the command line asks for.
struct Request {
    std::vector<std::string> files, outputs, waterfalls;
    TimeRange time;
    std::optional<logs::DateOrder> date_order;

    RecordingOverrides overrides;
    std::optional<std::uint32_t> channel;
    PipelineSettings pipeline;
    bool rows_given = false;   ///< Else the input's length sets `pipeline.spectrum`'s average.
    Trace trace = Trace::max;  ///< Of the waterfall.
    ComputeSettings compute;

    std::optional<std::string> title;
    std::optional<report::Extent> levels, span;
    int width = 1600, height = 1200;

    /// One of the given flags that only a recording has use for, and one that only a picture has.
    std::string_view recording_flag, picture_flag;
};

}  // namespace spectrad::analyze
