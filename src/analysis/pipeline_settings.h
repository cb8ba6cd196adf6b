#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/frequency_range.h"
#include "core/spectra.h"
#include "core/window.h"
#include "formats/calibration.h"
#include "observers/alarms/settings.h"
#include "observers/detection/settings.h"

namespace spectrad {

/// Corrections that apply to any source.
struct Conditioning {
    bool swap_iq = false;
    bool remove_dc = false;
    /// A converter's: the antenna's frequency is this plus the radio's, or minus it if `inverted`.
    double frequency_offset_hz = 0;
    bool inverted = false;

    double antenna_hz(double at_radio_hz) const {
        return frequency_offset_hz + (inverted ? -at_radio_hz : at_radio_hz);
    }
    double radio_hz(double at_antenna_hz) const {
        return inverted ? frequency_offset_hz - at_antenna_hz : at_antenna_hz - frequency_offset_hz;
    }

    bool operator==(const Conditioning&) const = default;
};

struct FftSettings {
    std::uint32_t size = 2048;
    std::optional<double> bin_width_hz;  ///< Takes the place of `size`.
    Window window;
    double overlap = 0.5;

    bool operator==(const FftSettings&) const = default;
};

enum class Scale { power, density };

inline constexpr std::array<Named<Scale>, 2> scale_names{{
    {"power", Scale::power},
    {"density", Scale::density},
}};

struct SpectrumSettings {
    double interval_s = 0.1;
    std::optional<std::uint64_t> average;  ///< Takes the place of `interval_s`.
    std::vector<Trace> traces{Trace::mean};
    Scale scale = Scale::power;

    bool operator==(const SpectrumSettings&) const = default;
};

struct SweepSettings {
    std::vector<FrequencyRange> ranges;  ///< At the antenna. They ascend, and do not overlap.
    double crop = 0.25;
    /// From the start of one sweep to the next. It takes the place of the spectrum's own length.
    std::optional<double> interval_s;
    bool remove_dc = true;

    bool operator==(const SweepSettings&) const = default;
};

/// A narrow part of the source's band, to be analysed at a rate of its own.
struct ZoomSettings {
    static constexpr double narrowest_span_hz = 1;

    double center_hz = 0;  ///< At the antenna.
    double span_hz = 0;

    bool operator==(const ZoomSettings&) const = default;
};

struct PipelineSettings {
    std::string name;
    Conditioning conditioning;
    FftSettings fft;
    SpectrumSettings spectrum;
    std::optional<DetectSettings> detect;
    std::optional<SweepSettings> sweep;
    std::optional<Calibration> calibration;
    std::optional<ZoomSettings> zoom;
    std::vector<AlarmSettings> alarms;

    bool operator==(const PipelineSettings&) const = default;
};

}  // namespace spectrad
