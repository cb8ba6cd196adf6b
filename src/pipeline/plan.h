#pragma once

#include "analysis/averager.h"
#include "engine/compute_settings.h"
#include "engine/job.h"
#include "pipeline/pipeline_settings.h"
#include "sources/source.h"

namespace spectrad {

/// All that follows from a pipeline's settings and the kind of samples it gets.
struct Plan {
    Job job;
    Averager::Settings averaging;
    std::vector<Trace> traces;
    Axis axis_at_zero;  ///< For a radio tuned to 0 Hz.
    Pace pace;

    Axis axis_at(double center_hz) const;
    double sample_rate_hz() const { return axis_at_zero.sample_rate_hz; }
    double spectra_per_second() const;
    /// With the CPU engine, and without subscribers' queues.
    std::uint64_t memory_bytes(const CpuSettings& cpu) const;
};

/// Throws InputError if `bin_width` asks for a size outside the limits.
std::uint32_t fft_size_for(const FftSettings& fft, double sample_rate_hz);

/// `stream` is the source's own; DC removal is allowed for here. Throws as fft_size_for() does.
Plan make_plan(const PipelineSettings& settings, const StreamInfo& stream, Pace pace);

/// Whether the plan made for one stream serves the other.
bool same_plan(const StreamInfo& a, const StreamInfo& b);

/// Throws InputError if a stream of that length fills no frame.
void require_one_frame(const std::string& source_name, std::uint64_t samples,
                       std::uint32_t fft_size);

/// Why a size is refused, with the memory that it would take.
std::string size_refusal(double size);

}  // namespace spectrad
