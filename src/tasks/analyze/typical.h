#pragma once

#include <cmath>
#include <map>
#include <optional>

namespace spectrad::analyze {

/// The median of many durations or widths, to within a few percent, in little memory.
class Typical {
public:
    /// `value` is not negative.
    void add(double value) {
        auto& group = groups_[std::lround(std::log2(std::max(value, 1e-9)) * 16)];
        ++group.count;
        group.sum += value;
        ++count_;
    }

    std::optional<double> value() const {
        double seen = 0;
        for (const auto& [place, group] : groups_)
            if ((seen += group.count) >= count_ / 2) return group.sum / group.count;
        return std::nullopt;
    }
    double count() const noexcept { return count_; }
    double count_up_to(double value) const {
        double seen = 0;
        for (const auto& [place, group] : groups_)
            if (group.sum <= value * group.count) seen += group.count;
        return seen;
    }

private:
    struct Group {
        double count = 0, sum = 0;
    };

    std::map<long, Group> groups_;
    double count_ = 0;
};

}  // namespace spectrad::analyze
