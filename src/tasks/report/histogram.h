#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace spectrad::occupancy {

/// How levels are spread, in steps of 0.1 dB. Its memory grows only with their range.
class Histogram {
public:
    bool empty() const noexcept { return total_ == 0; }
    double weight() const noexcept { return total_; }

    /// `db` is no NaN.
    void add(float db, double weight) {
        // It is kept above 0, where a cast rounds down.
        const auto step = static_cast<int>(std::clamp(db, -200.F, 200.F) * 10 + (zero_step + .5F));
        if (weights_.empty()) first_ = step;
        if (step < first_) weights_.insert(weights_.begin(), std::exchange(first_, step) - step, 0);
        const auto index = static_cast<std::size_t>(step - first_);
        if (index >= weights_.size()) weights_.resize(index + 1);
        weights_[index] += weight;
        total_ += weight;
    }

    void add(const Histogram& other) {
        for (std::size_t index = 0; index < other.weights_.size(); ++index)
            add(other.level_of(index), other.weights_[index]);
    }

    /// The level that so much of the weight does not exceed. NaN if it is empty.
    float quantile(double share) const {
        double left = share * total_;
        for (std::size_t index = 0; index < weights_.size(); ++index)
            if ((left -= weights_[index]) <= 0 && !empty()) return level_of(index);
        return NAN;
    }

    /// The mean power of the lowest `share` of the weight, in dB.
    double mean_of_lowest(double share) const {
        double left = share * total_, power = 0;
        for (std::size_t index = 0; index < weights_.size() && left > 0; left -= weights_[index++])
            power += std::min(left, weights_[index]) * std::pow(10., level_of(index) / 10.);
        return 10 * std::log10(power / (share * total_));
    }

private:
    static constexpr int zero_step = 2000;

    float level_of(std::size_t index) const {
        return static_cast<float>(first_ + static_cast<int>(index) - zero_step) / 10;
    }

    std::vector<double> weights_;
    int first_ = 0;
    double total_ = 0;
};

}  // namespace spectrad::occupancy
