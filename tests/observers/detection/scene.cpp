#include "scene.h"

#include <algorithm>
#include <cmath>

#include "core/decibels.h"

namespace spectrad::test {

Scene::Scene(const DetectSettings& settings, std::uint32_t bins, std::uint64_t frames)
    : detector{settings} {
    const Axis axis{.center_hz = 1000.0 * (bins >> 1),
                    .sample_rate_hz = 10.0 * bins * static_cast<double>(frames),
                    .step_hz = 1000,
                    .bins = bins,
                    .fft_size = bins,
                    .rbw_hz = 1500,
                    .unit = "dBFS"};
    next = {{.frames = frames, .frame_step = bins},
            {Trace::mean},
            {{axis, 0, {std::vector<float>(bins)}}}};
}

void Scene::play(int spectra, const std::vector<Emitter>& emitters) {
    const auto frames = static_cast<float>(next.frames);
    std::gamma_distribution<float> noise{frames, 1 / frames};
    for (int i = 0; i < spectra; ++i) {
        for (auto& range : next.ranges) {
            auto& values = range.levels(Trace::mean);
            for (auto& power : values) power = noise(random_);
            to_decibels(values, noise_db, values.data());
        }
        auto& values = next.ranges.back().levels(Trace::mean);
        for (const auto& [first, last, db] : emitters)
            for (int bin = first; bin <= last; ++bin)
                values[bin] = static_cast<float>(
                    10 * std::log10(std::pow(10, values[bin] / 10) + std::pow(10, db / 10)));
        for (int bin = 0; bin < std::ssize(values); ++bin)
            values[bin] = std::max(floor_db, values[bin] + static_cast<float>(gain_db(bin)));
        detector.add(next);
        next.time_ns += period_ns;
        next.ranges.front().first_sample += next.frames * next.frame_step;
        next.lost_samples = 0;
    }
}

std::vector<SignalEvent> Scene::finish() {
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
