#include "support/oracle.h"

#include <fmt/core.h>

#include <bit>
#include <limits>
#include <numbers>

namespace spectrad::test {
namespace {

/// A transform of one length: radix 2, under a chirp convolution where the length needs one.
class ExactPlan {
public:
    explicit ExactPlan(std::size_t size)
        : padded_{std::has_single_bit(size) ? size : std::bit_ceil(2 * size)} {
        for (std::size_t k = 0; k < padded_ / 2; ++k) roots_.push_back(turn(k, padded_));
        if (padded_ == size) return;
        filter_.resize(padded_);
        for (std::uint64_t n = 0; n < size; ++n) {
            chirp_.push_back(turn(n * n % (2 * size), 2 * size));
            filter_[n] = filter_[(padded_ - n) % padded_] = std::conj(chirp_.back());
        }
        radix2(filter_);
    }

    void transform(Signal& x) const {
        if (chirp_.empty()) return radix2(x);
        for (std::size_t n = 0; n < x.size(); ++n) x[n] *= chirp_[n];
        x.resize(padded_);
        radix2(x);
        for (std::size_t n = 0; n < padded_; ++n) x[n] = std::conj(x[n] * filter_[n]);
        radix2(x);
        x.resize(chirp_.size());
        for (std::size_t n = 0; n < x.size(); ++n)
            x[n] = std::conj(x[n]) * chirp_[n] / static_cast<double>(padded_);
    }

private:
    static std::complex<double> turn(std::uint64_t part, std::uint64_t whole) {
        return std::polar(
            1.0, -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole));
    }

    void radix2(Signal& x) const {
        for (std::size_t n = 0, reversed = 0; n < padded_; ++n) {
            if (n < reversed) std::swap(x[n], x[reversed]);
            for (auto bit = padded_ / 2; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
        }
        for (std::size_t half = 1; half < padded_; half *= 2) {
            const auto stride = padded_ / 2 / half;
            for (std::size_t start = 0; start < padded_; start += 2 * half) {
                for (std::size_t k = 0; k < half; ++k) {
                    const auto odd = x[start + half + k] * roots_[k * stride];
                    x[start + half + k] = x[start + k] - odd;
                    x[start + k] += odd;
                }
            }
        }
    }

    std::size_t padded_;
    Signal roots_, chirp_, filter_;
};

std::string trace_fault(const char* name, const std::vector<double>& got,
                        const std::vector<double>& exact, double strongest) {
    if (got.empty()) return {};
    if (got.size() != exact.size())
        return fmt::format("{} has {} bins, not {}", name, got.size(), exact.size());
    const double tolerance = 1 - std::pow(10.0, -0.01 / 20);
    for (std::size_t k = 0; k < got.size(); ++k) {
        const double allowed = tolerance * std::sqrt(std::max(exact[k], strongest * 1e-6));
        if (!(std::abs(std::sqrt(got[k]) - std::sqrt(exact[k])) <= allowed))
            return fmt::format("{} bin {} is {}, not {}", name, k, got[k], exact[k]);
    }
    return {};
}

}  // namespace

Signal exact_dft(Signal signal) {
    ExactPlan{signal.size()}.transform(signal);
    return signal;
}

std::vector<Powers> exact_spectra(const Job& job, const Signal& signal) {
    const ExactPlan plan{job.size};
    const auto weights = window_weights(job.window, job.size);
    const std::vector<double> zeros(job.size), highest(job.size, HUGE_VAL);
    std::vector<Powers> spectra;
    Signal frame(job.size);
    for (std::size_t first = 0; first + job.size <= signal.size(); first += job.hop) {
        if (spectra.empty() || spectra.back().frames == job.average)
            spectra.push_back({0, zeros, zeros, highest});
        for (std::size_t n = 0; n < job.size; ++n) frame[n] = signal[first + n] * weights[n];
        plan.transform(frame);
        auto& open = spectra.back();
        ++open.frames;
        for (std::size_t k = 0; k < job.size; ++k) {
            const double power =
                frame[k].real() * frame[k].real() + frame[k].imag() * frame[k].imag();
            open.mean[k] += power;
            open.max[k] = std::max(open.max[k], power);
            open.min[k] = std::min(open.min[k], power);
        }
    }
    for (auto& spectrum : spectra)
        for (double& sum : spectrum.mean) sum /= static_cast<double>(spectrum.frames);
    return spectra;
}

std::string accuracy_fault(const Powers& got, const Powers& exact) {
    if (got.frames != exact.frames)
        return fmt::format("{} frames, not {}", got.frames, exact.frames);
    if (got.mean.empty() && got.max.empty() && got.min.empty()) return "no trace";
    const double strongest = *std::max_element(exact.max.begin(), exact.max.end());
    return trace_fault("mean", got.mean, exact.mean, strongest) +
           trace_fault("max", got.max, exact.max, strongest) +
           trace_fault("min", got.min, exact.min, strongest);
}

}  // namespace spectrad::test
