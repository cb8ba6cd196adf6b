#include "sinks/interval_joiner.h"

#include <cmath>
#include <utility>

namespace spectrad {

double IntervalJoiner::since_start_s(const Spectra& spectra) const {
    return static_cast<double>(spectra.time_ns - sum_.heading().time_ns) / 1e9;
}

bool IntervalJoiner::is_next(const Spectra& spectra) const {
    if (!sum_.fits(spectra) || spectra.tuning != sum_.heading().tuning) return false;
    const double start_s = since_start_s(spectra);
    // Sweeps have pauses between them anyway, and each holds its own loss.
    if (spectra.sweep) return start_s >= 0 && start_s < interval_s_;
    // Only the time shows a step of the clock, or a gap whose length is not known.
    constexpr double most_slew_s = 0.1, most_drift = 1e-3;
    return spectra.lost_samples == 0 && spectra.ranges.front().first_sample == next_sample_ &&
           std::abs(start_s - covered_s_) <= most_slew_s + most_drift * covered_s_;
}

void IntervalJoiner::add(const Spectra& spectra) {
    if (!is_next(spectra)) close();
    if (std::exchange(all_confirmed_, false)) first_unconfirmed_ = sequence_;
    if (sum_.empty() || !is_gpu_backend(backend_)) backend_ = spectra.backend;
    sum_.add(spectra);
    next_sample_ = spectra.ranges.front().first_sample + spectra.frames * spectra.frame_step;
    covered_s_ =
        spectra.sweep ? since_start_s(spectra) + spectra.duration_s : sum_.heading().duration_s;
    constexpr double rounding = 1e-9;
    if (spectra.cut_short || covered_s_ >= interval_s_ * (1 - rounding)) close();
}

void IntervalJoiner::close() {
    if (sum_.empty()) return;
    auto joined = sum_.take();
    joined.sequence = sequence_;
    joined.duration_s = covered_s_;
    joined.backend = backend_;
    sequence_ += joined.ranges.size();
    give_(joined);
}

std::uint64_t IntervalJoiner::close_as_suspect() {
    close();
    return all_confirmed_ ? sequence_ : first_unconfirmed_;
}

}  // namespace spectrad
