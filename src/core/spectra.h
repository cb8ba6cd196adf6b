#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/gain.h"
#include "core/names.h"

// docs/clients.md gives the meaning of each field.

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
    double radio_offset_hz = 0;  ///< From `center_hz` to the radio's own centre: 0 but in a zoom.

    bool operator==(const Axis&) const = default;
};

/// The levels of a fixed tuning, or of one range of a sweep.
struct Spectrum {
    Axis axis;
    std::uint64_t first_sample = 0;
    std::array<std::vector<float>, trace_names.size()> traces;  ///< Empty where it is not made.

    std::vector<float>& levels(Trace trace) { return traces[static_cast<std::size_t>(trace)]; }
    std::span<const float> levels(Trace trace) const {
        return traces[static_cast<std::size_t>(trace)];
    }
};

/// When and how a result was taken.
struct Heading {
    std::uint64_t sequence = 0;  ///< Of the first range. Each further one has the next.
    std::int64_t time_ns = 0;
    double duration_s = 0;
    std::uint64_t frames = 0;      ///< In each range.
    std::uint32_t frame_step = 0;  ///< Samples from the start of one frame to the next.
    bool cut_short = false;        ///< By a gap or the end, so it has fewer frames than the rest.
    std::uint64_t lost_samples = 0;
    std::string_view backend;
    std::optional<Gain> gain;            ///< None where it is not known.
    std::uint64_t tuning = 0;            ///< How often the radio has been retuned.
    std::optional<std::uint64_t> sweep;  ///< Which one it is, for a pipeline that sweeps.
    /// More are coming as fast as they can be computed, so a sink may save up a few.
    bool more_follow = false;
};

/// One whole result of an analysis: every trace of every range.
struct Spectra : Heading {
    std::vector<Trace> traces;     ///< In the user's order.
    std::vector<Spectrum> ranges;  ///< In ascending order, and at least one.
};

/// It does not change for as long as anybody keeps it.
using SharedSpectra = std::shared_ptr<const Spectra>;

}  // namespace spectrad
