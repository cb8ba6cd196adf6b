#include "views/terminal/zoom.h"

#include <algorithm>
#include <cmath>

namespace spectrad::watch {
namespace {

double hz_below(std::span<const FrequencyRange> bands, double hz) {
    double sum = 0;
    for (const auto& band : bands) sum += std::clamp(hz - band.start_hz, 0.0, band.span_hz());
    return sum;
}

double total_hz(std::span<const FrequencyRange> bands) { return hz_below(bands, HUGE_VAL); }

double hz_along(std::span<const FrequencyRange> bands, double distance_hz) {
    for (const auto& band : bands) {
        if (distance_hz <= band.span_hz()) return band.start_hz + distance_hz;
        distance_hz -= band.span_hz();
    }
    return bands.empty() ? 0 : bands.back().stop_hz;
}

}  // namespace

std::optional<int> column_of(const Panels& panels, double hz) {
    for (const auto& panel : panels)
        if (hz >= panel.band.start_hz && hz < panel.band.stop_hz) return panel.column_of(hz);
    return std::nullopt;
}

double Zoom::start_along(std::span<const FrequencyRange> bands) const {
    const double total = total_hz(bands), span = total / factor_;
    return std::clamp(hz_below(bands, center_hz_) - span / 2, 0.0, total - span);
}

std::vector<FrequencyRange> Zoom::in_view(std::span<const FrequencyRange> bands) const {
    if (factor_ == 1) return {bands.begin(), bands.end()};
    const double span = total_hz(bands) / factor_;
    std::vector<FrequencyRange> parts;
    double start = start_along(bands);  // From the low edge of the band in hand.
    for (const auto& band : bands) {
        const FrequencyRange part{band.start_hz + std::max(start, 0.0),
                                  std::min(band.start_hz + start + span, band.stop_hz)};
        // Rounding can leave a sliver of the next band.
        if (part.span_hz() > 1e-6 * std::min(span, band.span_hz())) parts.push_back(part);
        start -= band.span_hz();
    }
    return parts;
}

Panels Zoom::panels(std::span<const FrequencyRange> bands, int columns) const {
    constexpr int narrowest = 6;
    const auto parts = in_view(bands);
    if (parts.empty() || columns < 1) return {};
    const int count = static_cast<int>(parts.size()), room = columns - (count - 1);
    if (room < count * narrowest)
        return {{{parts.front().start_hz, parts.back().stop_hz}, 0, columns}};

    // A narrow range beside a wide one still needs room for its labels.
    const int least = std::max(narrowest, room / (2 * count)), spare = room - least * count;
    const double total = total_hz(parts);
    Panels panels;
    double so_far_hz = 0;
    int first = 0;
    for (int i = 0; i < count; ++i) {
        so_far_hz += parts[i].span_hz();
        const int end =
            (i + 1) * least + i + static_cast<int>(std::lround(spare * so_far_hz / total));
        panels.push_back({parts[i], first, end - first});
        first = end + 1;
    }
    return panels;
}

void Zoom::magnify(std::span<const FrequencyRange> bands, double by, double hz,
                   double least_span_hz) {
    const double wanted = std::max(1.0, factor_ * by);
    if (by < 1 || total_hz(bands) / wanted >= least_span_hz) factor_ = wanted;
    center_hz_ = hz;
}

void Zoom::pan(std::span<const FrequencyRange> bands, double share) {
    center_hz_ = hz_along(bands, start_along(bands) + (0.5 + share) * total_hz(bands) / factor_);
}

}  // namespace spectrad::watch
