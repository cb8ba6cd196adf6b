#include "tasks/report/thresholds.h"

#include <fmt/core.h>

namespace spectrad::occupancy {
namespace {

constexpr double cell_hz = 5e6;
constexpr std::size_t most_cells = 16'384;

std::int64_t place_of(double hz) { return static_cast<std::int64_t>(std::floor(hz / cell_hz)); }

/// Noise of few frames reaches further. A quarter of its changes are under 2.2 dB for one frame,
/// 1.0 for four and 0.5 for sixteen, and this many times that is crossed by under one in 10^7.
double margin_for(const Histogram& changes) {
    constexpr double times_quartile = 11.5, for_one_frame_db = 25;
    if (changes.empty()) return usual_threshold_db;
    return std::clamp(std::ceil(times_quartile * changes.quantile(0.25) / 10), usual_threshold_db,
                      for_one_frame_db);
}

}  // namespace

Thresholds::Setting& Thresholds::setting_of(const Scan& scan, const Grid& band) {
    return settings_[fmt::format("{} {:.2g} {:.2g}", scan.level_words, band.step_hz, scan.rbw_hz)];
}

Thresholds::Cell& Thresholds::cell_at(Setting& setting, std::int64_t place) {
    const auto [found, is_new] = setting.cells.try_emplace(place);
    if (is_new && ++cells_ > most_cells)
        throw InputError{
            "there are too many tunings and gains to find the noise floor of each; choose a "
            "shorter time, or give '--above'"};
    return found->second;
}

void Thresholds::learn(const Scan& scan) {
    if (request_.above_db) return;
    for (const auto& [band, levels, peaks, time_s] : scan.parts) {
        auto& setting = setting_of(scan, band);
        for (std::uint32_t bin = 0; bin < band.bins;) {
            const auto place = place_of(band.hz(bin));
            auto& cell = cell_at(setting, place);
            const double end_hz = static_cast<double>(place + 1) * cell_hz;
            do {
                if (!std::isnan(levels[bin])) cell.levels.add(levels[bin], 1);
            } while (++bin < band.bins && band.hz(bin) < end_hz);
        }
        if (scan.recorded > 1 || request_.threshold_db) continue;
        auto& last = setting.last[band];
        for (std::size_t bin = 0; bin < last.size(); ++bin)
            if (const float change = std::abs(levels[bin] - last[bin]); !std::isnan(change))
                setting.changes.add(change * 10, 1);
        last.assign(levels.begin(), levels.end());
    }
}

double Thresholds::floor_at(Setting& setting, std::int64_t place) {
    auto& floor_db = cell_at(setting, place).floor_db;
    if (floor_db) return *floor_db;
    Histogram near;
    for (auto at = setting.cells.lower_bound(place - 2);
         at != setting.cells.end() && at->first <= place + 2; ++at)
        near.add(at->second.levels);
    // No level is over it.
    constexpr double unknown_db = 1000;
    if (near.empty()) return unknown_db;
    floor_db = std::round(near.mean_of_lowest(0.2) * 10) / 10;
    return *floor_db;
}

void Thresholds::append(const Scan& scan, const Grid& band, std::vector<float>& thresholds) {
    if (const auto& level_db = request_.above_db) {
        widen(levels_, *level_db);
        thresholds.insert(thresholds.end(), band.bins, static_cast<float>(*level_db));
        return;
    }
    auto& setting = setting_of(scan, band);
    // A brief tuning may have lain between the places that were sampled.
    if (!setting.cells.contains(place_of(band.start_hz)) ||
        !setting.cells.contains(place_of(band.hz(band.bins - 1))))
        learn(scan);
    if (!setting.margin_db)
        setting.margin_db = request_.threshold_db.value_or(margin_for(setting.changes));
    const double margin_db = setting.margin_db.value_or(0);
    widen(margins_, margin_db);
    for (std::uint32_t bin = 0; bin < band.bins; ++bin) {
        const double floor_db = floor_at(setting, place_of(band.hz(bin)));
        thresholds.push_back(static_cast<float>(floor_db + margin_db));
        if (floor_db > 200) continue;
        widen(floors_, floor_db);
        widen(levels_, floor_db + margin_db);
    }
}

}  // namespace spectrad::occupancy
