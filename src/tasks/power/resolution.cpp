#include "tasks/power/resolution.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/units.h"
#include "engine/job.h"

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

}  // namespace

Resolution choose_resolution(const Request& request) {
    const auto span_of = [](const Band& band) { return band.upper_hz - band.lower_hz; };
    const double span_hz = span_of(std::ranges::max(request.bands, {}, span_of));
    const double widest_hz =
        std::ranges::min(request.bands, {}, &Band::widest_bin_hz).widest_bin_hz;
    const double hop_hz = request.rate_hz.value_or(hop_width_hz(span_hz, request.crop));
    const bool giant = widest_hz >= giant_bin_hz;
    Resolution chosen{.rate_hz = request.rate_hz.value_or(std::round(rate_for(hop_hz))),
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

std::string row_for_each_bin(logs::Stamp stamp, const logs::Row& joined) {
    const auto when = logs::row_stamp(stamp);
    const double width_hz = joined.step_hz;
    std::string text;
    double low_hz = joined.start_hz - width_hz / 2;
    for (const float db : joined.db) {
        text += fmt::format("{0}, {1:.0f}, {2:.0f}, {3:.2f}, {4}, {5:.2f}, {5:.2f}\n", when, low_hz,
                            low_hz + width_hz, width_hz, joined.frames, db);
        low_hz += width_hz;
    }
    return text;
}

logs::Row join_bins(const logs::Row& fine, const Band& band, double width_hz, double noise_bins) {
    logs::Row row{band.lower_hz + width_hz / 2, width_hz, fine.frames, {}};
    // A rate in whole hertz can leave the last bin a hair too long for the band.
    const double count = std::floor((band.upper_hz - band.lower_hz) / width_hz + 0.01);
    row.db.resize(static_cast<std::size_t>(std::max(count, 1.0)));
    const double per_bin = width_hz / fine.step_hz;
    for (std::size_t i = 0; i < row.db.size(); ++i) {
        // In fine bins, of which bin k reaches from k to k + 1.
        const double from =
            (band.lower_hz - fine.start_hz) / fine.step_hz + 0.5 + static_cast<double>(i) * per_bin;
        const double to = from + per_bin;
        double power = 1e-20;
        for (auto k = static_cast<std::size_t>(std::max(from, 0.0)); k < fine.db.size(); ++k) {
            const auto edge = static_cast<double>(k);
            if (edge >= to) break;
            const double share = std::min(to, edge + 1) - std::max(from, edge);
            power += share * std::pow(10.0, fine.db[k] / 10.0) / noise_bins;
        }
        row.db[i] = static_cast<float>(10 * std::log10(power));
    }
    return row;
}

}  // namespace spectrad::power
