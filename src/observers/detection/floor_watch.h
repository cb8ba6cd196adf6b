#pragma once

#include <optional>

#include "observers/detection/ledger.h"
#include "observers/detection/noise_floor.h"

namespace spectrad::detection {

/// A condition that has to last before it is believed.
struct Lasting {
    /// Call at each look. True once it has held at `looks` of them, and for `seconds`.
    bool holds(bool now, const Moment& moment, int looks, double seconds) {
        if (now && seen == 0) since = moment;
        seen = now ? std::min(seen + 1, looks) : 0;
        return seen == looks && moment.end_s() - since.start_s >= seconds;
    }

    Moment since;
    int seen = 0;
};

/// Tells the level of a noise floor, and when it has jumped.
class FloorWatch {
public:
    /// Call whenever the floor has learnt.
    std::optional<FloorChange> look(const NoiseFloor& floor, const Noise& noise,
                                    const Moment& moment);

    /// The median over the band.
    std::optional<double> level_db() const { return level_db_; }

private:
    /// The changes of the cells that are that far from `usual_`, in the direction that most take.
    std::span<float> changes_in(std::span<const float> cells, float least_db);

    std::vector<float> usual_, scratch_;
    Lasting onset_, settled_;
    std::optional<double> level_db_;
};

}  // namespace spectrad::detection
