#pragma once

#include <functional>
#include <random>

#include "observers/detection/detector.h"

namespace spectrad::test {

/// Makes spectra of seeded noise and of what is on the air, and gives them to a detector.
/// Bin i is at i kHz, and a spectrum lasts 0.1 s.
class Scene {
public:
    /// Flat from `first` to `last`.
    struct Emitter {
        int first, last;
        double db;
    };
    static constexpr double noise_db = -100;

    explicit Scene(const DetectSettings& settings = {}, std::uint32_t bins = 1024,
                   std::uint64_t frames = 16);

    void play(int spectra, const std::vector<Emitter>& emitters = {});
    /// Closes the open signals, and gives all that have ended, in order of frequency.
    std::vector<SignalEvent> finish();
    DetectionStatus status() const;

    detection::Detector detector;
    Spectra next;  ///< All but its levels. Emitters and the gain are for its last range.
    Axis& axis() { return next.ranges.back().axis; }
    /// Applies to noise and emitters alike.
    std::function<double(int bin)> gain_db = [](int) { return 0.0; };
    std::int64_t period_ns = 100'000'000;

private:
    std::mt19937 random_{1};
};

}  // namespace spectrad::test
