#include "observers/detection/floor_watch.h"

#include <cmath>

namespace spectrad::detection {
namespace {

/// Half a decibel is left for the floor's own error.
constexpr float floor_jump_db = 6 - 0.5F;

float median_of(std::span<float> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace

std::span<float> FloorWatch::changes_in(std::span<const float> cells, float least_db) {
    std::size_t risen = 0, fallen = 0;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        const float change = cells[cell] - usual_[cell];
        if (change >= least_db) scratch_[risen++] = change;
        if (change <= -least_db) scratch_[cells.size() - ++fallen] = change;
    }
    return risen >= fallen ? std::span{scratch_}.first(risen) : std::span{scratch_}.last(fallen);
}

std::optional<FloorChange> FloorWatch::look(const NoiseFloor& floor, const Noise& noise,
                                            const Moment& moment) {
    const auto cells = floor.cell_floors();
    scratch_.assign(cells.begin(), cells.end());
    level_db_ = median_of(scratch_) + noise.bias;
    if (usual_.empty()) usual_.assign(cells.begin(), cells.end());

    const auto is_wide = [&](std::span<float> changes) {
        return 3 * changes.size() >= cells.size();
    };
    // The spectra show a jump before the floor has followed it. Its first may have only a part.
    const bool moving = onset_.holds(is_wide(changes_in(floor.cell_means(), 3)), moment, 1, 0);
    // The splatter of one strong burst lifts the floor too, for a moment.
    const auto changes = changes_in(cells, floor_jump_db);
    if (settled_.holds(moving && is_wide(changes), moment, 3, 0.25)) {
        const FloorChange change{onset_.since.time_ns, median_of(changes)};
        usual_.assign(cells.begin(), cells.end());
        onset_ = settled_ = {};
        return change;
    }
    // Drift is no jump. Nor does what is not taken for the floor hold this still for ever.
    if (!moving || (onset_.since.end_s() + 30 < moment.start_s && settled_.seen == 0))
        for (std::size_t cell = 0; cell < cells.size(); ++cell)
            usual_[cell] += (cells[cell] - usual_[cell]) / 16;
    return std::nullopt;
}

}  // namespace spectrad::detection
