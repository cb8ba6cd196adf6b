#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/frequency_range.h"

/// What is known of RTL2832 sticks and of librtlsdr, whether SoapySDR or rtl_tcp drives them.
namespace spectrad::rtl {

/// The values are librtlsdr's.
enum class Tuner : std::uint32_t { unknown, e4000, fc0012, fc0013, fc2580, r820t, r828d };

/// What librtlsdr does with a gain that is no step of the tuner's table.
enum class OffStep { ignored, next_up, highest };

struct TunerFacts {
    std::string_view name;
    std::span<const int> gains;  ///< In tenths of a dB, ascending. Empty if they are not known.
    OffStep off_step;
    FrequencyRange reach;
    /// It has no offset tuning, and the RTL-SDR Blog's library takes that command for the bias tee.
    bool shuns_offset_tuning = false;

    int nearest_step(double tenths) const;
    /// The step that the tuner has once it is asked for `tenths`. None if that changes nothing.
    std::optional<int> step_for(int tenths) const;
    double middle_tenths() const { return (gains.front() + gains.back()) / 2.0; }
};

const TunerFacts& facts_of(Tuner tuner);
/// By the end of a label such as "Rafael Micro R820T".
Tuner tuner_named(std::string_view label);

/// With the tuner bypassed.
inline constexpr FrequencyRange direct_reach{0, 28.8e6};

/// A stick that older libraries take for another, and mistune.
struct Model {
    std::string_view product;  ///< Its USB product string.
    FrequencyRange reach;
};

/// Null for an ordinary stick.
const Model* model_of(std::string_view product);

/// Whether the librtlsdr that SoapySDR's module has loaded drives that model.
bool library_knows(const Model& model);

inline constexpr std::string_view library_advice =
    "librtlsdr 2.0 or later (Debian 13's librtlsdr0), or the RTL-SDR Blog's own rtl-sdr-blog";

}  // namespace spectrad::rtl
