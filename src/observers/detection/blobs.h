#pragma once

#include <vector>

#include "observers/detection/noise_floor.h"

namespace spectrad::detection {

/// A signal's bandwidth is taken this far under its peak, as is usual in spectrum monitoring.
inline constexpr float core_depth_db = 26;

/// In dB over the noise floor.
struct Thresholds {
    float open = 0, keep = 0;
};

/// One signal in one spectrum.
struct Blob {
    Bins core;  ///< Without its skirts.
    /// All that is joined to it, skirts and other blobs too, and as far as its splatter may reach.
    Bins zone;
    int peak_bin = 0;
    float peak_db = 0;
    bool strong = false;  ///< Enough to open a signal, and not only to keep one.
};

/// Joins the bins that stand over the floor, and parts them again at deep valleys.
class BlobFinder {
public:
    /// Bins with at most `gap` others between them are joined.
    explicit BlobFinder(int gap);

    /// The blobs of the next group of joined bins from `bin` on, the strongest first; none if
    /// there is no such group. Moves `bin` past it. Valid until the next call.
    std::span<const Blob> next(const Excerpt& db, int& bin, const NoiseFloor& floor,
                               Thresholds thresholds);

private:
    /// Bins that hold a blob, which rises out of a valley of that level.
    struct Part {
        Bins bins;
        float valley_db;
    };

    Bins next_group(const Excerpt& db, int bin, const NoiseFloor& floor, float keep_db) const;
    int edge_of_core(const Excerpt& db, int peak_bin, int end, float level_db) const;
    void search_skirt(const Excerpt& db, int edge, int end, float rise_db);

    int gap_;
    std::vector<Part> parts_;
    std::vector<Blob> blobs_;
};

}  // namespace spectrad::detection
