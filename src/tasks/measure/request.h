#pragma once

#include "formats/curve_keys.h"
#include "formats/mask.h"
#include "tasks/analyze/request.h"

namespace spectrad::measure {

/// What is to be measured.
struct Question {
    double center_hz = 0, width_hz = 0;
    std::optional<double> spacing_hz;  ///< From the centre to that of each adjacent channel.
    std::optional<Mask> mask;

    FrequencyRange band(double shift_hz = 0) const {
        return {center_hz + shift_hz - width_hz / 2, center_hz + shift_hz + width_hz / 2};
    }
};

/// How to listen to a daemon.
struct Listening {
    std::string pipeline, node;  ///< Empty for any.
    std::optional<CurveSettings> curve;
    double timeout_s = 10;  ///< The longest wait for a spectrum.
};

/// What the command line asks for.
struct Request : analyze::RecordingRequest {
    std::string input;
    Question question;
    Listening listening;

    bool is_live() const { return input.find("://") != std::string::npos; }
};

/// A carrier reads true wherever it falls between bins. With that much overlap the squares of the
/// frames' windows add up to a constant, so a burst has its true weight wherever it falls too.
inline constexpr FftSettings default_fft{.window = {WindowKind::flat_top}, .overlap = 0.875};

}  // namespace spectrad::measure
