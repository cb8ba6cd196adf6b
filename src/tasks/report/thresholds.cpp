#include "tasks/report/thresholds.h"

#include <fmt/core.h>

#include "formats/logs/levels.h"

namespace spectrad::occupancy {
namespace {

constexpr double cell_hz = 5e6, for_one_frame_db = 25;
constexpr std::size_t most_cells = 16'384;

std::int64_t place_of(double hz) { return static_cast<std::int64_t>(std::floor(hz / cell_hz)); }

/// Noise of few frames reaches further. A quarter of its changes are under 2.2 dB for one frame,
/// 1.0 for four and 0.5 for sixteen, and this many times that is crossed by under one in 10^7.
double margin_for(const Histogram& changes) {
    constexpr double times_quartile = 11.5;
    if (changes.empty()) return usual_threshold_db;
    return std::clamp(std::ceil(times_quartile * changes.quantile(0.25) / 10), usual_threshold_db,
                      for_one_frame_db);
}

/// The lowest fifth of a trace of noise alone, in dB over the noise's mean power.
double low_noise_db(std::string_view trace, double looks) {
    // For the extremes, the tenth percentile is close to that.
    if (trace == "max") return 10 * std::log10(-std::log1p(-std::pow(0.1, 1 / looks)));
    if (trace == "min") return 10 * std::log10(0.105 / looks);
    // The cube root of a mean of powers is close to normal.
    const double spread = 1 / (3 * std::sqrt(looks));
    return 30 * std::log10(1 - spread * spread - (1.4 - 0.48 * spread) * spread);
}

/// What takes the floor of joined rows to that of the rows as they were recorded.
float as_recorded_db(const Scan& scan) {
    if (scan.recorded == 1 || scan.looks == 0) return 0;
    const auto trace = logs::fact_in(scan.level_words, "trace");
    return static_cast<float>(low_noise_db(trace, scan.looks_in_row) -
                              low_noise_db(trace, scan.looks));
}

/// At each end of a tuning, where the radio's filter lowers the noise.
std::uint32_t edge_bins_of(const Grid& band) {
    return static_cast<std::uint32_t>(std::min(band.bins / 8., 1.5 * cell_hz / band.step_hz));
}

}  // namespace

double margin_by_frames(const Scan& scan) {
    if (scan.looks_in_row == 0) return 0;
    // The least of many frames is spread as widely as one.
    if (logs::fact_in(scan.level_words, "trace") == "min") return for_one_frame_db;
    return std::max(std::ceil(for_one_frame_db / std::sqrt(scan.looks_in_row)), usual_threshold_db);
}

Thresholds::Setting& Thresholds::setting_of(const Scan& scan, const Grid& band) {
    return settings_[fmt::format("{} {:.2g} {:.2g} {}", scan.level_words, band.step_hz, scan.rbw_hz,
                                 margin_by_frames(scan))];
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
    const float shift_db = as_recorded_db(scan);
    const int joining = std::ilogb(static_cast<double>(scan.recorded));
    for (const auto& [band, levels, peaks, time_s] : scan.parts) {
        auto& setting = setting_of(scan, band);
        const auto edge = edge_bins_of(band);
        for (std::uint32_t bin = 0; bin < band.bins;) {
            const auto place = place_of(band.hz(bin));
            auto& kept = cell_at(setting, place).levels[joining];
            const double end_hz = static_cast<double>(place + 1) * cell_hz;
            do {
                if (bin >= edge && bin < band.bins - edge && !std::isnan(levels[bin]))
                    kept.add(levels[bin] + shift_db, 1);
            } while (++bin < band.bins && band.hz(bin) < end_hz);
        }
        if (scan.looks_in_row > 0 || request_.threshold_db) continue;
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
    std::map<int, Histogram> near;
    for (auto at = setting.cells.lower_bound(place - 2);
         at != setting.cells.end() && at->first <= place + 2; ++at)
        for (const auto& [joining, levels] : at->second.levels) near[joining].add(levels);
    double sum_db = 0, weight = 0;
    for (const auto& [joining, levels] : near) {
        if (levels.empty()) continue;
        sum_db += levels.mean_of_lowest(0.2) * levels.weight();
        weight += levels.weight();
    }
    // No level is over it.
    constexpr double unknown_db = 1000;
    if (weight == 0) return unknown_db;
    floor_db = std::round(sum_db / weight * 10) / 10;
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
        setting.margin_db = request_.threshold_db.value_or(
            std::max(margin_by_frames(scan), margin_for(setting.changes)));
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
