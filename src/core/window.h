#pragma once

#include <cstdint>
#include <vector>

#include "core/names.h"

namespace spectrad {

enum class WindowKind { rectangular, hann, hamming, blackman, blackman_harris, flat_top, kaiser };

inline constexpr std::array<Named<WindowKind>, 7> window_names{{
    {"rectangular", WindowKind::rectangular},
    {"hann", WindowKind::hann},
    {"hamming", WindowKind::hamming},
    {"blackman", WindowKind::blackman},
    {"blackman-harris", WindowKind::blackman_harris},
    {"flat-top", WindowKind::flat_top},
    {"kaiser", WindowKind::kaiser},
}};

constexpr std::string_view name_of(WindowKind kind) { return name_in(window_names, kind); }

struct Window {
    WindowKind kind = WindowKind::hann;
    double beta = 0;  ///< Kaiser only.

    bool operator==(const Window&) const = default;
};

/// The shape of Kaiser's window. std::cyl_bessel_i is several times as slow, and writes to a
/// global variable.
double bessel_i0(double x);

/// The periodic window, scaled to sum to 1, so that a full-scale tone on a bin has power 1.
std::vector<double> window_weights(const Window& window, std::uint32_t size);

/// The equivalent noise bandwidth, in bins.
double noise_bandwidth_bins(const Window& window, std::uint32_t size);

}  // namespace spectrad
