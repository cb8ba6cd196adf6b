#pragma once

#include "analysis/averager.h"
#include "analysis/pipeline_settings.h"
#include "analysis/sweep/sweep_plan.h"
#include "engine/compute_settings.h"
#include "engine/job.h"
#include "sources/source.h"

namespace spectrad {

/// All that follows from a pipeline's settings and the kind of samples it gets.
struct Plan {
    Job job;
    Averager::Settings averaging;
    std::vector<Trace> traces;
    std::vector<Trace> made_traces;  ///< Those, and any that only observers look at.
    Axis axis_at_zero;               ///< For a radio tuned to 0 Hz.
    Pace pace;
    std::optional<SweepPlan> sweep;  ///< With it, the members above describe one hop.
    std::optional<Calibration> calibration;
    Conditioning conditioning;
    bool follows_clock = false;           ///< Its times are the system's, and not a recording's.
    std::optional<double> whole_rate_hz;  ///< For a zoom: that of the stream it is cut from.
    std::uint32_t first_bin = 0;          ///< The lowest of the FFT's that is published.

    /// At the antenna, for a radio that is tuned to `center_hz`.
    Axis axis_at(double center_hz) const;
    /// For a zoom that is at `center_hz`, of a radio that is at `radio_hz`.
    Axis axis_at(double center_hz, std::optional<double> radio_hz) const;
    /// Of each range of a result, likewise.
    std::vector<Axis> axes_at(double center_hz) const;

    double sample_rate_hz() const { return axis_at_zero.sample_rate_hz; }
    double spectra_per_second() const;
    /// How long that many frames last.
    double dwell_s(std::uint64_t frames) const;
    /// For a sweep whose retunes each take `overhead_s`. At most the job's `average`.
    std::uint64_t frames_per_hop(double overhead_s) const;
    /// With the CPU engine, and without subscribers' queues.
    std::uint64_t memory_bytes(const CpuSettings& cpu) const;
};

/// Throws InputError if `bin_width` asks for a size outside the limits.
std::uint32_t fft_size_for(const FftSettings& fft, double sample_rate_hz);
/// Likewise, but a zoom's bins are at most `bin_width` apart, and its size is a fast one.
std::uint32_t fft_size_for(const PipelineSettings& settings, double sample_rate_hz);

/// `stream` is analysed_stream(). Throws as fft_size_for() and plan_sweep() do, and for
/// `swap_iq` on real samples.
Plan make_plan(const PipelineSettings& settings, const StreamInfo& stream, Pace pace);

/// Throws InputError if the settings have a calibration that does not cover this tuning of the
/// radio or, where they sweep, each of their ranges.
void require_calibrated(const PipelineSettings& settings, double radio_hz, double rate_hz,
                        GainKey gain_db);

/// That of the spectra's levels, such as "dBm/Hz".
std::string_view unit_of(const PipelineSettings& settings);

/// The ranges of the settings' sweep as the radio has them, in ascending order.
std::vector<FrequencyRange> radio_ranges(const PipelineSettings& settings);

/// Whether the plan made for one stream serves the other.
bool same_plan(const StreamInfo& a, const StreamInfo& b, bool sweeps);

/// Throws InputError if a stream of that length fills no frame.
void require_one_frame(const std::string& source_name, std::uint64_t samples,
                       std::uint32_t fft_size);

/// Why a size is refused, with the memory that it would take.
std::string size_refusal(double size);

}  // namespace spectrad
