#pragma once

#include <map>
#include <span>

#include "views/pictures/frequency_scale.h"

namespace spectrad::report {

/// One bin over all time. Its levels are NaN if it never had one.
class BinTotal {
public:
    void add(float mean_db, float max_db, double weight) noexcept;
    void add(const BinTotal& other) noexcept { add(other.mean_db(), other.max_db_, other.weight_); }

    float mean_db() const noexcept;
    float max_db() const noexcept { return max_db_; }

private:
    double power_ = 0, weight_ = 0;
    float max_db_ = NAN;
};

/// The mean, in linear power, and the maximum of each band's spectra.
class Overall {
public:
    struct Total {
        double center_hz = 0;
        std::vector<BinTotal> bins;
    };

    /// A NaN is left out. Throws InputError once the bands have too many bins between them.
    void add(const Grid& band, double center_hz, std::span<const float> mean_db,
             std::span<const float> max_db, double weight);

    bool has_overlaps() const;
    /// By ascending start.
    const std::map<Grid, Total>& bands() const noexcept { return bands_; }

private:
    std::map<Grid, Total> bands_;
    std::uint64_t bytes_ = 0;
};

}  // namespace spectrad::report
