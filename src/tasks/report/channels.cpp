#include "tasks/report/channels.h"

#include <fmt/core.h>

#include "core/units.h"

namespace spectrad::occupancy {
namespace {

/// In ascending order, with those joined that are under a bin apart.
std::vector<FrequencyRange> stretches_of(std::vector<FrequencyRange> covered, double bin_hz) {
    std::ranges::sort(covered, {}, &FrequencyRange::start_hz);
    std::vector stretches{covered.front()};
    for (const auto& next : covered) {
        if (next.start_hz > stretches.back().stop_hz + bin_hz) stretches.push_back(next);
        stretches.back().stop_hz = std::max(stretches.back().stop_hz, next.stop_hz);
    }
    return stretches;
}

bool is_in_view(FrequencyRange band, std::span<const FrequencyRange> stretches) {
    return std::ranges::any_of(stretches, [&](const auto& stretch) {
        return band.stop_hz > stretch.start_hz && band.start_hz < stretch.stop_hz;
    });
}

/// What each stretch has of it, if that is all or at least a bin.
void add_cut(const Channel& whole, std::span<const FrequencyRange> stretches, double bin_hz,
             std::vector<Channel>& channels) {
    for (const auto& stretch : stretches) {
        const FrequencyRange part{std::max(whole.band.start_hz, stretch.start_hz),
                                  std::min(whole.band.stop_hz, stretch.stop_hz)};
        if (part == whole.band || part.span_hz() >= 0.99 * bin_hz)
            channels.push_back({whole.name, part, part.span_hz() < whole.band.span_hz() - bin_hz});
    }
}

Channel channel_at(double hz, double width_hz) {
    return {format_si(width_hz < 10 ? hz : std::round(hz), "Hz"),
            {hz - width_hz / 2, hz + width_hz / 2}};
}

ChannelPlan plan_of(const Raster& raster) {
    if (raster.channels() > most_channels)
        throw InputError{fmt::format("'--raster' makes {:.0f} channels, and the limit is {}",
                                     raster.channels(), most_channels)};
    if (const auto hz = raster.better_last_hz())
        throw InputError{fmt::format(
            "the last centre of '--raster' is no whole number of steps from the first; the nearest "
            "is {}",
            format_si(*hz, "Hz"))};
    ChannelPlan plan{{},
                     fmt::format("{} wide and {} apart", analyze::rounded_hz(raster.width_hz),
                                 analyze::rounded_hz(raster.step_hz))};
    for (int channel = 0; channel < raster.channels(); ++channel)
        plan.channels.push_back(channel_at(raster.center_hz(channel), raster.width_hz));
    return plan;
}

/// Band plans put their centres on round frequencies.
ChannelPlan round_steps(std::span<const FrequencyRange> stretches, double bin_hz) {
    double whole_hz = 0;
    for (const auto& stretch : stretches) whole_hz += stretch.span_hz();
    const double least_hz = std::max(whole_hz / 50, 2 * bin_hz);
    const double decade = std::pow(10, std::floor(std::log10(least_hz)));
    double step_hz = 10 * decade;
    for (const double lead : {5., 2.5, 2., 1.})
        if (lead * decade >= least_hz * 0.999) step_hz = lead * decade;

    ChannelPlan plan{{}, fmt::format("even steps of {}", format_si(step_hz, "Hz"))};
    for (const auto& stretch : stretches) {
        const auto before = plan.channels.size();
        for (auto step = std::llround(stretch.start_hz / step_hz);
             step <= std::llround(stretch.stop_hz / step_hz); ++step)
            add_cut(channel_at(static_cast<double>(step) * step_hz, step_hz), {&stretch, 1}, bin_hz,
                    plan.channels);
        if (plan.channels.size() == before)
            plan.channels.push_back(
                channel_at((stretch.start_hz + stretch.stop_hz) / 2, stretch.span_hz()));
    }
    return plan;
}

}  // namespace

ChannelPlan choose_channels(const Request& request, const analyze::Overview& overview,
                            std::vector<FrequencyRange> covered,
                            std::span<const BandLabel> labels) {
    double bin_hz = 0;
    for (const auto& [band, total] : overview.overall.bands())
        bin_hz = std::max(bin_hz, band.step_hz);
    const auto stretches = stretches_of(std::move(covered), bin_hz);

    ChannelPlan plan;
    auto& channels = plan.channels;
    if (request.raster) {
        plan = plan_of(*request.raster);
        if (std::ranges::none_of(channels,
                                 [&](const auto& one) { return is_in_view(one.band, stretches); }))
            throw InputError{fmt::format(
                "no channel of '--raster' is among the input's frequencies, which are from {}",
                in_words(FrequencyRange{stretches.front().start_hz, stretches.back().stop_hz}))};
        return plan;
    }
    for (const auto& [name, band] : overview.channels)
        if (is_in_view(band, stretches)) channels.push_back({name, band});
    const auto own = channels.size();
    for (const auto& [band, label] : labels) add_cut({label, band}, stretches, bin_hz, channels);
    plan.origin = own == 0                 ? "the band plan's"
                  : own == channels.size() ? "the pipeline's own"
                                           : "the pipeline's own and the band plan's";
    if (channels.empty()) plan = round_steps(stretches, bin_hz);
    if (channels.size() > most_channels)
        throw InputError{
            fmt::format("there are {} channels, and the limit is {}; choose fewer with '--span'",
                        channels.size(), most_channels)};
    std::ranges::stable_sort(channels, {}, [](const auto& one) { return one.band.start_hz; });
    return plan;
}

}  // namespace spectrad::occupancy
