#include "scene.h"

#include <algorithm>
#include <cmath>

#include "core/decibels.h"

namespace spectrad::test {

Scene::Scene(const DetectSettings& settings, std::uint32_t bins, std::uint64_t frames)
    : detector{settings, {.overlap = 0, .average = frames}},
      next{.frames = frames,
           .axis = {.center_hz = 1000.0 * (bins >> 1),
                    .sample_rate_hz = 10.0 * bins * static_cast<double>(frames),
                    .step_hz = 1000,
                    .bins = bins,
                    .fft_size = bins,
                    .rbw_hz = 1500,
                    .unit = "dBFS"}},
      values_(bins) {}

void Scene::play(int spectra, const std::vector<Emitter>& emitters) {
    const auto frames = static_cast<float>(next.frames);
    std::gamma_distribution<float> noise{frames, 1 / frames};
    for (int i = 0; i < spectra; ++i) {
        for (auto& power : values_) power = noise(random_);
        for (const auto& [first, last, db] : emitters)
            for (int bin = first; bin <= last; ++bin)
                values_[bin] += std::pow(10.0F, static_cast<float>(db - noise_db) / 10);
        to_decibels(values_, noise_db, values_.data());
        for (int bin = 0; bin < std::ssize(values_); ++bin)
            values_[bin] = std::max(floor_db, values_[bin] + static_cast<float>(gain_db(bin)));
        next.values = values_;
        detector.add(next);
        next.time_ns += period_ns;
        next.first_sample += next.frames * next.axis.fft_size;
        next.lost_samples = 0;
    }
}

std::vector<detection::Signal> Scene::finish() {
    detector.close_all();
    auto signals = detector.news();
    std::erase_if(signals, [](const auto& signal) { return !signal.ended; });
    std::ranges::stable_sort(signals, {},
                             [](const auto& s) { return std::round(s.center_hz / 1e4); });
    return signals;
}

DetectionStatus Scene::status() const {
    DetectionStatus status;
    detector.describe(status);
    return status;
}

}  // namespace spectrad::test
