#include "observers/detection/channel_meter.h"

#include <cmath>
#include <utility>

#include "observers/detection/loops.h"

namespace spectrad::detection {
namespace {

constexpr double power_window_s = 1;

/// Bin i reaches from i to i + 1.
double place_of(double hz, const Axis& axis) { return (hz - axis.start_hz) / axis.step_hz + 0.5; }

}  // namespace

bool ChannelMeter::fits(const FrequencyRange& span, const Axis& axis) {
    // The band that people name ends half a bin above the last bin's edge.
    return place_of(span.start_hz, axis) >= 0 && place_of(span.stop_hz, axis) <= axis.bins + 0.501;
}

ChannelMeter::ChannelMeter(const FrequencyRange& span, const Axis& axis, double window_s)
    // On the power scale each bin holds all that is within the window's noise bandwidth.
    : scale_{axis.unit.ends_with("/Hz") ? axis.step_hz : axis.step_hz / axis.rbw_hz},
      slice_s_{window_s / slices} {
    const double stop = std::min<double>(place_of(span.stop_hz, axis), axis.bins);
    const double start = std::min(place_of(span.start_hz, axis), stop - 1e-6);
    bins_ = {static_cast<int>(start), static_cast<int>(std::ceil(stop))};
    middle_half_ = bins_.widened(-bins_.size() / 4);
    first_outside_ = start - bins_.begin;
    last_outside_ = bins_.end - stop;
}

/// The edge of a signal in the next channel does not count.
void ChannelMeter::note_signal(Bins core) {
    busy_ = busy_ || core.overlaps(middle_half_) || bins_.widened(-1).has(core.middle());
}

void ChannelMeter::add(std::span<const float> db, double length_s) {
    power_.part += power_in(db) * length_s;
    power_.whole += length_s;
    if (power_.whole >= power_window_s) last_power_ = std::exchange(power_, {});
    add_occupancy(std::exchange(busy_, false), length_s);
}

double ChannelMeter::power_in(std::span<const float> db) const {
    const auto linear = [&](int bin) { return std::pow(10.0, db[bin] / 10.0); };
    if (bins_.size() == 1)
        return scale_ * linear(bins_.begin) * (1 - first_outside_ - last_outside_);
    double sum =
        linear(bins_.begin) * (1 - first_outside_) + linear(bins_.end - 1) * (1 - last_outside_);
    if (const auto inner = db.subspan(bins_.begin + 1, bins_.size() - 2); !inner.empty())
        sum += power_of(inner, greatest_of(inner)).sum;
    return scale_ * sum;
}

void ChannelMeter::add_occupancy(bool busy, double length_s) {
    double left_s = std::min(length_s, slice_s_ * (slices + 1));
    while (true) {
        const double room_s = slice_s_ - filling_.whole, taken_s = std::min(left_s, room_s);
        filling_.whole += taken_s;
        if (busy) filling_.part += taken_s;
        if (left_s < room_s) return;
        left_s -= taken_s;
        window_[oldest_] = std::exchange(filling_, {});
        oldest_ = (oldest_ + 1) % slices;
        filled_ = {};
        for (const auto& slice : window_)
            filled_ = {filled_.part + slice.part, filled_.whole + slice.whole};
    }
}

std::optional<double> ChannelMeter::power_db() const {
    const auto& power = last_power_.whole > 0 ? last_power_ : power_;
    if (power.part <= 0) return std::nullopt;
    return 10 * std::log10(power.part / power.whole);
}

std::optional<double> ChannelMeter::occupancy() const {
    const double whole = filled_.whole + filling_.whole;
    if (whole <= 0) return std::nullopt;
    return std::min(1.0, (filled_.part + filling_.part) / whole);
}

}  // namespace spectrad::detection
