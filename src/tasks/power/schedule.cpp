#include "tasks/power/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/plan.h"
#include "core/errors.h"
#include "core/units.h"

namespace spectrad::power {
namespace {

// rtl_power's limits.
constexpr double highest_rate_hz = 2.8e6, lowest_rate_hz = 1e6, giant_bin_hz = 1e6;

/// Above this, many RTL sticks drop samples without a word.
constexpr double steady_rate_hz = 2.4e6;

constexpr double joined_fft_size = 256;

/// What each of the fewest equal hops has to hear, crop included.
double hop_width_hz(double span_hz, double crop) {
    const double hops = std::ceil(span_hz / (1 - crop) / highest_rate_hz - 1e-9);
    return std::floor(std::floor(span_hz / std::max(hops, 1.0)) / (1 - crop));
}

/// rtl_power downsamples a narrow range. A longer FFT gives the same bins with no aliases. Where
/// its rate is too high, a shorter one does: 13, 14 or 15 sixteenths of a power of two are fast
/// sizes.
double rate_for(double hop_hz) {
    if (hop_hz > steady_rate_hz) return hop_hz * std::floor(16 * steady_rate_hz / hop_hz) / 16;
    if (hop_hz < lowest_rate_hz)
        while (hop_hz * 2 <= steady_rate_hz) hop_hz *= 2;
    return hop_hz;
}

double halved_to(double width_hz, double widest_hz) {
    do width_hz /= 2;
    while (width_hz > widest_hz);
    return width_hz;
}

Schedule choose_resolution(const Request& request) {
    const auto span_of = [](const FrequencyRange& band) { return band.stop_hz - band.start_hz; };
    const double span_hz = span_of(std::ranges::max(request.bands, {}, span_of));
    const double widest_hz = request.widest_bin_hz;
    const double hop_hz = request.rate_hz.value_or(hop_width_hz(span_hz, request.crop));
    const bool giant = widest_hz >= giant_bin_hz;
    Schedule chosen{.rate_hz = request.rate_hz.value_or(std::round(rate_for(hop_hz))),
                    .fft_bin_hz = giant ? widest_hz : halved_to(hop_hz, widest_hz)};

    if (chosen.rate_hz / chosen.fft_bin_hz < smallest_fft_size) {
        chosen.joined_bin_hz = std::floor(chosen.fft_bin_hz);  // Its edges are whole hertz.
        chosen.fft_bin_hz = chosen.rate_hz / joined_fft_size;
    } else if (chosen.rate_hz / chosen.fft_bin_hz > largest_fft_size) {
        if (request.rate_hz)
            throw InputError{fmt::format(
                "bins of {} at -r {} need an FFT above the limit of {}; widen them or lower the "
                "rate",
                format_si(widest_hz, "Hz"), format_si(chosen.rate_hz, "S/s"), largest_fft_size)};
        chosen.rate_hz = std::min(widest_hz, 2.0) * 1'024'000;
        chosen.fft_bin_hz = chosen.rate_hz / largest_fft_size;
    }
    return chosen;
}

/// A pipeline's range includes its stop, whereas a row ends one bin before its `hz_high`.
std::vector<FrequencyRange> swept_ranges(const Request& request, const Schedule& schedule) {
    const double bin_hz = schedule.fft_bin_hz;
    std::vector<FrequencyRange> ranges;
    ranges.reserve(request.bands.size());
    for (const auto& band : request.bands) {
        const double stop_hz = schedule.joined_bin_hz
                                   ? std::max(band.stop_hz, band.start_hz + *schedule.joined_bin_hz)
                                   : band.stop_hz - 1.5 * bin_hz;
        ranges.push_back({band.start_hz, std::max(stop_hz, band.start_hz + bin_hz / 2)});
    }
    return ranges;
}

}  // namespace

Schedule schedule_for(Request request, const std::vector<double>& only_rates_hz) {
    if (!request.rate_hz && !only_rates_hz.empty()) {
        const auto enough =
            std::ranges::lower_bound(only_rates_hz, choose_resolution(request).rate_hz);
        request.rate_hz = enough == only_rates_hz.end() ? only_rates_hz.back() : *enough;
    }
    auto schedule = choose_resolution(request);
    schedule.ranges = swept_ranges(request, schedule);
    const double rate_hz = schedule.rate_hz;
    const auto size = fft_size_for({.bin_width_hz = schedule.fft_bin_hz}, rate_hz);
    const Axis axis{.sample_rate_hz = rate_hz, .step_hz = rate_hz / size, .fft_size = size};
    const auto hops = static_cast<double>(
        plan_sweep({schedule.ranges, request.crop}, {}, axis, std::nullopt).hops.size());
    // A long interval is split into passes of about a second a hop. So each frequency is heard all
    // through it, as with rtl_power, and a signal need not wait for its end.
    const double pass_s = hops * std::max(1.0, 4 / schedule.fft_bin_hz);
    const double passes = std::floor(std::max(1.0, request.interval_s / pass_s));
    schedule.passes = static_cast<std::uint64_t>(passes);
    schedule.hop_samples = hops > 1 ? request.interval_s / passes / hops * rate_hz : HUGE_VAL;
    return schedule;
}

}  // namespace spectrad::power
