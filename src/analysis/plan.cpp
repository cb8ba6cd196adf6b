#include "analysis/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/corrector.h"
#include "analysis/dc_remover.h"
#include "analysis/zoom.h"
#include "analysis/zoom_plan.h"
#include "core/errors.h"
#include "core/units.h"
#include "engine/cpu/cpu_engine.h"

namespace spectrad {
namespace {

/// Large enough to hide a wake-up or a GPU launch, and small enough to stay in the level-2 cache.
constexpr double slot_bytes_wanted = 512 << 10;
/// Under 50 ms of work for a Mali at its lowest clock, far from any driver's time limit.
constexpr double most_points_in_batch = 512 << 10;
constexpr double longest_paced_slot_s = 0.05;
/// RTL radios deliver 55 ms at once, and an SD card can stall the board for longer.
constexpr double live_ring_s = 0.5;
constexpr double most_live_ring_bytes = 64 << 20;
/// One being filled, and two with the engine.
constexpr std::uint32_t busy_slots = 3;

void size_ring(Job& job, Pace pace, double rate_hz) {
    const double hop = job.hop;
    double frames = std::min(slot_bytes_wanted / (hop * double(bytes_per_sample(job.format))),
                             most_points_in_batch / job.size);

    if (pace != Pace::unpaced) {
        job.paced_rate_hz = rate_hz;
        frames = std::min(frames, std::ceil(longest_paced_slot_s * rate_hz / hop));
    }
    job.slot_frames = std::max(static_cast<std::uint32_t>(frames), job.fewest_slot_frames);
    job.slot_count = busy_slots;
    if (pace == Pace::live) {
        const double wanted = std::ceil(live_ring_s * rate_hz / (job.slot_frames * hop));
        const double affordable = most_live_ring_bytes / static_cast<double>(job.slot_bytes());
        job.slot_count += static_cast<std::uint32_t>(std::clamp(affordable, 1.0, wanted));
    }
}

/// A sweep's long dwell would make a weak carrier of strong bursts, but for their peaks.
std::vector<Trace> traces_to_make(const PipelineSettings& settings) {
    auto traces = settings.spectrum.traces;
    if (settings.sweep && settings.detect && std::ranges::count(traces, Trace::max) == 0)
        traces.push_back(Trace::max);
    return traces;
}

Job job_for(const PipelineSettings& settings, const StreamInfo& stream, Pace pace) {
    const auto wants = [&](Trace trace) {
        return std::ranges::count(traces_to_make(settings), trace) > 0;
    };
    Job job;
    job.format = stream.format;
    job.real = stream.real;
    // A zoom has a notch of its own, since its DC is not the radio's.
    job.with_offsets = settings.sweep ? settings.sweep->remove_dc
                                      : settings.conditioning.remove_dc && !settings.zoom;
    job.with_shift = settings.sweep.has_value();
    job.size = fft_size_for(settings, stream.sample_rate_hz);
    job.hop = job.size - static_cast<std::uint32_t>(std::floor(job.size * settings.fft.overlap));
    job.window = settings.fft.window;
    job.with_max = wants(Trace::max);
    job.with_min = wants(Trace::min);
    const double frames = settings.spectrum.interval_s * stream.sample_rate_hz / job.hop;
    job.average = settings.spectrum.average.value_or(
        static_cast<std::uint64_t>(std::clamp(std::floor(frames + 0.5), 1.0, 1e18)));
    job.read_in_turn = pace == Pace::unpaced && stream.stored;
    if (job.with_offsets && !settings.sweep)
        job.fewest_slot_frames =
            std::max(job.fewest_slot_frames, DcRemover::frames_to_measure(job));
    size_ring(job, pace, stream.sample_rate_hz);
    return job;
}

/// The frames that make a sweep last its interval. Where retunes leave no time for them, the dwell
/// is a tenth of a retune's time: that slows the sweep little, and steadies its levels much.
std::uint64_t frames_in_interval(const Plan& plan, const SweepPlan& sweep, double overhead_s) {
    const double share_s = sweep.interval_s.value_or(0) / static_cast<double>(sweep.hops.size());
    const double dwell_s = std::max(share_s - overhead_s, overhead_s / 10);
    const double frames = (dwell_s * plan.sample_rate_hz() - plan.job.size) / plan.job.hop + 1;
    return static_cast<std::uint64_t>(std::clamp(frames, 1.0, 1e18));
}

BinOrder order_of(const Conditioning& conditioning, const StreamInfo& stream) {
    if (conditioning.swap_iq && (stream.whole ? stream.whole->real : stream.real))
        throw InputError{
            "these samples are real, so they have no I and Q to swap; behind a converter that "
            "turns the band round, give 'inverted' in place of 'swap_iq'"};
    if (!stream.real)
        return conditioning.swap_iq != conditioning.inverted ? BinOrder::mirrored
                                                             : BinOrder::centred;
    return conditioning.inverted ? BinOrder::one_sided_reversed : BinOrder::one_sided;
}

}  // namespace

std::string_view unit_of(const PipelineSettings& settings) {
    const bool dbm = settings.calibration && settings.calibration->gives_dbm();
    if (settings.spectrum.scale == Scale::density) return dbm ? "dBm/Hz" : "dBFS/Hz";
    return dbm ? "dBm" : "dBFS";
}

Axis Plan::axis_at(double center_hz) const {
    auto axis = axis_at_zero;
    axis.center_hz = conditioning.antenna_hz(center_hz);
    const std::uint32_t bins_below = averaging.order == BinOrder::one_sided ? 0 : job.size / 2;
    axis.start_hz = axis.center_hz - (bins_below - first_bin) * axis.sample_rate_hz / job.size;
    return axis;
}

Axis Plan::axis_at(double center_hz, std::optional<double> radio_hz) const {
    auto axis = axis_at(center_hz);
    if (radio_hz) axis.radio_offset_hz = conditioning.antenna_hz(*radio_hz) - axis.center_hz;
    return axis;
}

double Plan::spectra_per_second() const {
    return sample_rate_hz() / job.hop / static_cast<double>(job.average);
}

std::vector<Axis> Plan::axes_at(double center_hz) const {
    return sweep ? sweep->axes : std::vector{axis_at(center_hz)};
}

double Plan::dwell_s(std::uint64_t frames) const {
    return (static_cast<double>(frames - 1) * job.hop + job.size) / sample_rate_hz();
}

std::uint64_t Plan::frames_per_hop(double overhead_s) const {
    if (!sweep || !sweep->interval_s) return job.average;
    return std::min(frames_in_interval(*this, *sweep, overhead_s), job.average);
}

std::uint64_t Plan::memory_bytes(const CpuSettings& cpu) const {
    const std::uint64_t tail = job.samples_in(1) * bytes_per_sample(job.format);
    const std::uint64_t spill = pace == Pace::live ? job.slot_bytes() : 0;
    const std::uint64_t levels =
        std::uint64_t{sweep ? sweep->total_bins() : job.size} * made_traces.size();
    return cpu_engine_bytes(cpu, job) + Averager::memory_bytes(averaging) + tail + spill +
           levels * sizeof(float) + (calibration ? Corrector::memory_bytes(job.size) : 0) +
           (whole_rate_hz ? Zoom::memory_bytes : 0);
}

std::uint32_t fft_size_for(const FftSettings& fft, double sample_rate_hz) {
    if (!fft.bin_width_hz) return fft.size;
    const double size = std::floor(sample_rate_hz / *fft.bin_width_hz + 0.5);
    if (size < smallest_fft_size || size > largest_fft_size)
        throw InputError{fmt::format("'bin_width' of {} at {}: {}",
                                     format_si(*fft.bin_width_hz, "Hz"),
                                     format_si(sample_rate_hz, "S/s"), size_refusal(size))};
    return static_cast<std::uint32_t>(size);
}

std::uint32_t fft_size_for(const PipelineSettings& settings, double sample_rate_hz) {
    const auto& bin_width_hz = settings.fft.bin_width_hz;
    const double least = bin_width_hz ? std::ceil(sample_rate_hz / *bin_width_hz - 1e-6) : 0;
    if (!settings.zoom || !bin_width_hz || least > largest_fft_size)
        return fft_size_for(settings.fft, sample_rate_hz);
    return nearest_fast_sizes(static_cast<std::uint32_t>(least)).second;
}

Plan make_plan(const PipelineSettings& settings, const StreamInfo& stream, Pace pace) {
    const Job job = job_for(settings, stream, pace);
    const auto order = order_of(settings.conditioning, stream);
    const bool density = settings.spectrum.scale == Scale::density;
    const double step_hz = stream.sample_rate_hz / job.size;
    const double rbw_hz = step_hz * noise_bandwidth_bins(job.window, job.size);
    const double offset_db =
        -20 * std::log10(stream.full_scale) - (density ? 10 * std::log10(rbw_hz) : 0);
    Plan plan{.job = job,
              .averaging = {job.size, job.with_max, job.with_min, order, offset_db},
              .traces = settings.spectrum.traces,
              .made_traces = traces_to_make(settings),
              .axis_at_zero = {.center_hz = settings.conditioning.frequency_offset_hz,
                               .sample_rate_hz = stream.sample_rate_hz,
                               .step_hz = step_hz,
                               .bins = bin_count(order, job.size),
                               .fft_size = job.size,
                               .window = name_of(job.window.kind),
                               .rbw_hz = rbw_hz,
                               .unit = unit_of(settings)},
              .pace = pace,
              .calibration = settings.calibration,
              .conditioning = settings.conditioning,
              .follows_clock = pace == Pace::live || stream.live_pipe};
    if (settings.zoom) {
        const auto side = zoom_side_bins(*settings.zoom, stream.sample_rate_hz, job.size);
        plan.first_bin = job.size / 2 - side;
        plan.axis_at_zero.bins = 2 * side + 1;
        plan.whole_rate_hz = stream.whole.value().sample_rate_hz;
    }
    if (!settings.sweep) return plan;
    const auto& sweep = plan.sweep.emplace(
        plan_sweep(*settings.sweep, settings.conditioning, plan.axis_at_zero, stream.bandwidth_hz));
    if (sweep.interval_s)
        plan.job.average = std::max(frames_in_interval(plan, sweep, 0),
                                    frames_in_interval(plan, sweep, stream.settle_s));
    return plan;
}

void require_calibrated(const PipelineSettings& settings, double radio_hz, double rate_hz,
                        GainKey gain_db) {
    const auto& calibration = settings.calibration;
    if (!calibration) return;
    if (!settings.sweep)
        return calibration->require_tuning(settings.conditioning.antenna_hz(radio_hz), rate_hz,
                                           gain_db);
    calibration->require_tuning(settings.sweep->ranges.front().start_hz, rate_hz, gain_db);
    calibration->require_tuning(settings.sweep->ranges.back().stop_hz, rate_hz, gain_db);
}

std::vector<FrequencyRange> radio_ranges(const PipelineSettings& settings) {
    std::vector<FrequencyRange> ranges;
    if (!settings.sweep) return ranges;
    for (const auto& range : settings.sweep->ranges) {
        const double start_hz = settings.conditioning.radio_hz(range.start_hz);
        const double stop_hz = settings.conditioning.radio_hz(range.stop_hz);
        ranges.push_back({std::min(start_hz, stop_hz), std::max(start_hz, stop_hz)});
    }
    std::ranges::sort(ranges, {}, &FrequencyRange::start_hz);
    return ranges;
}

bool same_plan(const StreamInfo& a, const StreamInfo& b, bool sweeps) {
    const auto whole_rate = [](const StreamInfo& of) {
        return of.whole ? of.whole->sample_rate_hz : 0;
    };
    return whole_rate(a) == whole_rate(b) && a.format == b.format && a.full_scale == b.full_scale &&
           a.real == b.real && a.sample_rate_hz == b.sample_rate_hz && a.live_pipe == b.live_pipe &&
           (!sweeps || a.bandwidth_hz == b.bandwidth_hz);
}

void require_one_frame(const std::string& source_name, std::uint64_t samples,
                       std::uint32_t fft_size) {
    if (samples == 0) throw InputError{source_name + " is empty: it has no whole sample"};
    if (samples < fft_size)
        throw InputError{
            fmt::format("{} is shorter than one frame: it has {} samples, and the FFT "
                        "size is {}",
                        source_name, samples, fft_size)};
}

std::string size_refusal(double size) {
    auto words = fmt::format("an FFT size of {:.15g} is outside the limits, {} to {}", size,
                             smallest_fft_size, largest_fft_size);
    if (size <= largest_fft_size) return words;
    // Memory grows in step with the size, so the largest that can be planned gives the rate.
    const auto largest =
        make_plan({.fft = {.size = largest_fft_size}}, {.sample_rate_hz = 1}, Pace::unpaced);
    const double bytes =
        static_cast<double>(largest.memory_bytes({.threads = 1})) * size / largest_fft_size;
    return words + fmt::format("; its buffers would need at least {}",
                               format_bytes(static_cast<std::uint64_t>(std::min(bytes, 1e19))));
}

}  // namespace spectrad
