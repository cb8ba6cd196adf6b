#include "views/page/measuring.h"

#include "observers/band_power.h"

namespace spectrad::web {

std::optional<double> power_in(std::span<const Curve> mean, std::string_view unit, double rbw_hz,
                               const FrequencyRange& span) {
    std::vector<LevelsOnAxis> parts;
    for (const auto& band : mean)
        parts.push_back({axis_of(band.grid(), rbw_hz, unit), band.levels()});
    return spectrad::power_in(parts, span);
}

bool is_comparable(std::span<const Curve> bands, std::string_view unit, double rbw_hz,
                   const Frame& frame) {
    const auto same_bins = [](const Curve& one, const Curve& other) {
        const auto &a = one.grid(), &b = other.grid();
        const auto off_hz =
            std::max(std::abs(a.start_hz - b.start_hz), std::abs(a.hz(a.bins) - b.hz(b.bins)));
        return a.bins == b.bins && off_hz <= a.step_hz / 100;
    };
    return unit == frame.axis.unit && std::abs(rbw_hz - frame.axis.rbw_hz) <= rbw_hz / 1000 &&
           std::ranges::equal(bands, frame.bands, same_bins);
}

std::vector<Curve> over(std::span<const Curve> bands, const Frame& reference) {
    std::vector<Curve> differences;
    for (std::size_t i = 0; i < bands.size(); ++i) {
        const auto levels = bands[i].levels(), base = reference.bands[i].levels();
        std::vector<float> difference(levels.size());
        for (std::size_t bin = 0; bin < levels.size(); ++bin)
            difference[bin] = levels[bin] - base[bin];
        differences.emplace_back(bands[i].grid(), std::move(difference));
    }
    return differences;
}

}  // namespace spectrad::web
