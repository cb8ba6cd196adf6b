#pragma once

#include "core/spectra.h"
#include "formats/calibration.h"

namespace spectrad {

/// Applies a calibration to one spectrum after another.
class Corrector {
public:
    Corrector(Calibration calibration, std::uint32_t bins, double radio_rate_hz);
    static std::uint64_t memory_bytes(std::uint32_t bins) { return sizeof(float) * bins; }

    /// Says how the next values were taken. Throws InputError if the calibration does not cover it.
    void tune(const Axis& axis, GainKey gain_db);
    void correct(std::span<float> values) const noexcept;

private:
    struct Point {
        double frequency_hz, offset_db;
    };

    void choose_entries(GainKey gain_db);
    double offset_at(double frequency_hz) const;

    const Calibration calibration_;
    double radio_rate_hz_;
    Axis axis_;
    GainKey gain_db_;
    std::vector<Point> points_;
    std::vector<float> correction_db_;
};

}  // namespace spectrad
