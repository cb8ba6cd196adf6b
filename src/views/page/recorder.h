#pragma once

#include "views/page/recent.h"

namespace spectrad::web {

/// Joins one run's spectra into the rows of the recent past. Compute thread.
class Recorder {
public:
    explicit Recorder(std::shared_ptr<Recent> recent) : recent_{std::move(recent)} {}

    void add(const Spectra& spectra) noexcept;
    /// Hands over the rows that are not yet full.
    void finish() noexcept;

private:
    /// A row in the making.
    struct Sum {
        double length_s = 0;
        RecentRow row;
        std::vector<float> levels;
    };

    void lay_out(const Spectra& spectra);
    void join(const Spectra& spectra);
    void close_fine();
    void close(Sum& sum);
    void forget() noexcept;

    const std::shared_ptr<Recent> recent_;
    std::vector<Axis> axes_;
    std::uint32_t cell_bins_ = 1;
    Sum fine_, coarse_;
};

}  // namespace spectrad::web
