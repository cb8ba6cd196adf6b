#include "views/pictures/overall.h"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "core/errors.h"
#include "core/units.h"

namespace spectrad::report {
namespace {

constexpr std::uint64_t most_bytes = 512 << 20;
/// A map's node here, and what a caller keeps about the band.
constexpr std::uint64_t bytes_for_a_band = 256;
constexpr double octaves_per_db = std::numbers::ln10 / std::numbers::ln2 / 10;

}  // namespace

void BinTotal::add(float mean_db, float max_db, double weight) noexcept {
    if (std::isnan(mean_db)) return;
    power_ += weight * std::exp2(mean_db * octaves_per_db);
    weight_ += weight;
    max_db_ = max_db_ > max_db ? max_db_ : max_db;
}

float BinTotal::mean_db() const noexcept {
    return weight_ > 0 ? static_cast<float>(10 * std::log10(power_ / weight_)) : NAN;
}

void Overall::add(const Grid& band, double center_hz, std::span<const float> mean_db,
                  std::span<const float> max_db, double weight) {
    auto found = bands_.find(band);
    if (found == bands_.end()) {
        bytes_ += bytes_for_a_band + std::uint64_t{band.bins} * sizeof(BinTotal);
        if (bytes_ > most_bytes)
            throw InputError{fmt::format(
                "the spectra of {} different tunings would take over {}; analyze a shorter time",
                bands_.size() + 1, format_bytes(most_bytes))};
        found = bands_.emplace(band, Total{center_hz, std::vector<BinTotal>(band.bins)}).first;
    }
    auto& bins = found->second.bins;
    for (std::size_t at = 0; at < bins.size(); ++at) bins[at].add(mean_db[at], max_db[at], weight);
}

bool Overall::has_overlaps() const {
    return std::ranges::adjacent_find(bands_, [](const auto& lower, const auto& upper) {
               return upper.first.start_hz <= lower.first.hz(lower.first.bins - 1);
           }) != bands_.end();
}

}  // namespace spectrad::report
