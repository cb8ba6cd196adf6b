#pragma once

#include <bit>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace spectrad::cpu {

/// The powers of exp(-2 pi i / order) in double, each as the product of two that are tabulated.
class Roots {
public:
    explicit Roots(std::uint32_t order) : shift_(std::bit_width(order) / 2) {
        const double step = -2 * std::numbers::pi / order;
        for (std::uint32_t n = 0; n < 1U << shift_; ++n) fine_.push_back(std::polar(1.0, step * n));
        for (std::uint32_t n = 0; n < order; n += 1U << shift_)
            coarse_.push_back(std::polar(1.0, step * n));
    }

    /// `power` must be less than the order.
    std::complex<double> operator()(std::uint32_t power) const {
        return coarse_[power >> shift_] * fine_[power & ((1U << shift_) - 1)];
    }

private:
    unsigned shift_;
    std::vector<std::complex<double>> coarse_, fine_;
};

}  // namespace spectrad::cpu
