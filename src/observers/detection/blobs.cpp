#include "observers/detection/blobs.h"

#include "core/decibels.h"
#include "core/maxima.h"
#include "observers/loops.h"

namespace spectrad::detection {
namespace {

/// Bounds the work on a group with endless ripples, since each blob costs a pass over its part.
constexpr std::size_t most_blobs_in_group = 256;
/// Keeps the skirt that a blob stands on out of its core.
constexpr float clear_of_valley_db = 3;

}  // namespace

BlobFinder::BlobFinder(int gap) : gap_{gap} {
    parts_.reserve(most_blobs_in_group + 1);
    blobs_.reserve(most_blobs_in_group);
}

std::span<const Blob> BlobFinder::next(const Excerpt& db, int& bin, const NoiseFloor& floor,
                                       Thresholds thresholds) {
    const auto group = next_group(db, bin, floor, thresholds.keep);
    if (group.empty()) return {};
    bin = group.end;
    blobs_.clear();
    parts_.assign(1, {group, floor_db});
    while (!parts_.empty() && blobs_.size() < most_blobs_in_group) {
        const auto [bins, valley_db] = parts_.back();
        parts_.pop_back();
        const float peak_db = greatest_of(db.part(bins));
        int peak_bin = bins.begin;
        while (db[peak_bin] < peak_db) ++peak_bin;

        const float level_db = std::max(peak_db - core_depth_db, valley_db + clear_of_valley_db);
        const int first = edge_of_core(db, peak_bin, bins.begin - 1, level_db);
        const int last = edge_of_core(db, peak_bin, bins.end, level_db);
        search_skirt(db, first, bins.begin - 1, thresholds.open);
        search_skirt(db, last, bins.end, thresholds.open);
        // Where skirts sink into the noise, their sidebands come up out of it one by one.
        const Bins splatter{bins.begin - (first - bins.begin) / 2,
                            bins.end + (bins.end - 1 - last) / 2};
        blobs_.push_back({.core = {first, last + 1},
                          .zone = group.joined(splatter),
                          .peak_bin = peak_bin,
                          .peak_db = peak_db,
                          .strong = peak_db >= floor.at(peak_bin) + thresholds.open});
    }
    return blobs_;
}

Bins BlobFinder::next_group(const Excerpt& db, int bin, const NoiseFloor& floor,
                            float keep_db) const {
    Bins group;
    while (bin < db.bins.end) {
        const float level_db = floor.at(bin) + keep_db;
        for (const int end = std::min(floor.end_of_cell(bin), db.bins.end); bin < end; ++bin) {
            if (db[bin] > level_db)
                group = {group.empty() ? bin : group.begin, bin + 1};
            else if (!group.empty() && bin - group.end >= gap_)
                return group;
        }
    }
    return group;
}

/// The last bin of the core, going from its peak towards `end`, which is not looked at.
int BlobFinder::edge_of_core(const Excerpt& db, int peak_bin, int end, float level_db) const {
    const int step = end > peak_bin ? 1 : -1;
    int edge = peak_bin;
    for (int bin = edge + step; bin != end && (bin - edge) * step <= gap_ + 1; bin += step)
        if (db[bin] >= level_db) edge = bin;
    return edge;
}

/// Goes down a skirt, and notes the rest of it as a part if it rises again.
void BlobFinder::search_skirt(const Excerpt& db, int edge, int end, float rise_db) {
    const int step = end > edge ? 1 : -1;
    int valley = edge;
    for (int bin = edge + step; bin != end; bin += step) {
        if (db[bin] < db[valley]) valley = bin;
        if (db[bin] < db[valley] + rise_db) continue;
        const auto rest = step > 0 ? Bins{valley + 1, end} : Bins{end + 1, valley};
        return parts_.push_back({rest, db[valley]});
    }
}

}  // namespace spectrad::detection
