#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace spectrad::detection {

/// Many sums over the latest stretch of observed time, which moves in sixtieths.
class TimeWindow {
public:
    TimeWindow() = default;
    TimeWindow(double window_s, std::size_t sums)
        : slice_s_{window_s / slices}, filling_(sums), filled_(sums), past_(sums * slices) {}

    void add(std::size_t sum, double amount) { filling_[sum] += amount; }
    /// Calls `fill(seconds)` for the part of that time which falls in each slice.
    template <class Fill>
    void advance(double length_s, Fill fill) {
        for (double left_s = std::min(length_s, slice_s_ * (slices + 1));;) {
            const double room_s = slice_s_ - filling_s_;
            fill(std::min(left_s, room_s));
            filling_s_ += left_s;
            if (left_s < room_s) return;
            left_s -= room_s;
            next_slice();
        }
    }

    double operator[](std::size_t sum) const { return filled_[sum] + filling_[sum]; }
    double observed_s() const { return static_cast<double>(full_slices_) * slice_s_ + filling_s_; }

private:
    static constexpr std::size_t slices = 60;

    /// A sum that changes is made anew, so that no error builds up over months.
    void next_slice() {
        for (std::size_t sum = 0; sum < filling_.size(); ++sum) {
            if (filling_[sum] == 0 && filled_[sum] == 0) continue;
            float* const past = &past_[sum * slices];
            const auto newest = static_cast<float>(std::exchange(filling_[sum], 0));
            if (std::exchange(past[oldest_], newest) == newest) continue;
            filled_[sum] = 0;
            for (std::size_t slice = 0; slice < slices; ++slice) filled_[sum] += past[slice];
        }
        oldest_ = (oldest_ + 1) % slices;
        full_slices_ = std::min(full_slices_ + 1, slices);
        filling_s_ = 0;
    }

    double slice_s_ = 0, filling_s_ = 0;
    std::vector<double> filling_, filled_;
    std::vector<float> past_;
    std::size_t oldest_ = 0, full_slices_ = 0;
};

}  // namespace spectrad::detection
