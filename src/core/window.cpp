#include "core/window.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace spectrad {
namespace {

/// a0 - a1 cos(x) + a2 cos(2x) - ...
using CosineTerms = std::array<double, 5>;

CosineTerms cosine_terms(WindowKind kind) {
    switch (kind) {
        case WindowKind::hann: return {0.5, 0.5};
        case WindowKind::hamming: return {0.54, 0.46};
        case WindowKind::blackman: return {0.42, 0.5, 0.08};
        case WindowKind::blackman_harris: return {0.35875, 0.48829, 0.14128, 0.01168};
        case WindowKind::flat_top:
            return {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368};
        default: return {1};
    }
}

double cosine_sum(const CosineTerms& terms, double angle) {
    // Chebyshev's recurrence gives every harmonic from one cosine.
    const double first = -std::cos(angle);
    double previous = 1, current = first, sum = terms[0];
    for (std::size_t k = 1; k < terms.size(); ++k) {
        sum += terms[k] * current;
        const double next = 2 * first * current - previous;
        previous = current;
        current = next;
    }
    return sum;
}

}  // namespace

double bessel_i0(double x) {
    const double quarter_square = x * x / 4;
    double term = 1, sum = 1;
    for (int k = 1; term > sum * 1e-17; ++k) {
        term *= quarter_square / (k * k);
        sum += term;
    }
    return sum;
}

std::vector<double> window_weights(const Window& window, std::uint32_t size) {
    std::vector<double> weights(size);
    const auto terms = cosine_terms(window.kind);
    for (std::uint32_t n = 0; n <= size / 2; ++n) {
        const double position = static_cast<double>(n) / size;
        weights[n] = window.kind == WindowKind::kaiser
                         ? bessel_i0(2 * window.beta * std::sqrt(position * (1 - position)))
                         : cosine_sum(terms, 2 * std::numbers::pi * position);
        if (n > 0) weights[size - n] = weights[n];
    }
    const double scale = 1 / std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight *= scale;
    return weights;
}

double noise_bandwidth_bins(const Window& window, std::uint32_t size) {
    if (window.kind == WindowKind::kaiser) {
        const auto weights = window_weights(window, size);
        return size * std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    }
    // The cosines are orthogonal over a whole period.
    const auto terms = cosine_terms(window.kind);
    const double squares =
        std::inner_product(terms.begin() + 1, terms.end(), terms.begin() + 1, 0.0);
    return 1 + squares / (2 * terms[0] * terms[0]);
}

}  // namespace spectrad
