#include "observers/detection/masks.h"

#include <cmath>

#include "core/decibels.h"

namespace spectrad::detection {
namespace {

/// Every bin that has part of its width in the span.
Bins bins_of(const FrequencyRange& span, const Axis& axis) {
    const auto place = [&](double hz) {
        return std::clamp((hz - axis.start_hz) / axis.step_hz + 0.5, 0.0, double(axis.bins));
    };
    return {static_cast<int>(place(span.start_hz)),
            static_cast<int>(std::ceil(place(span.stop_hz)))};
}

void cut_down(Bins masked, std::span<const float> db, const Excerpt& copy) {
    const auto part = masked.within(copy.bins);
    if (part.empty()) return;
    const auto beside = [&](int bin) {
        return bin >= 0 && bin < std::ssize(db) ? db[bin] : floor_db;
    };
    const float level = std::min(beside(masked.begin - 1), beside(masked.end));
    for (float& value : copy.part(part)) value = std::min(value, level);
}

}  // namespace

Masks::Masks(const std::vector<FrequencyRange>& ignored, const Axis& axis, bool has_spike) {
    auto spans = ignored;
    std::ranges::sort(spans, {}, &FrequencyRange::start_hz);
    for (const auto& span : spans) {
        const auto bins = bins_of(span, axis);
        if (bins.empty()) continue;
        if (!ignored_.empty() && bins.begin <= ignored_.back().end)
            ignored_.back() = ignored_.back().joined(bins);
        else
            ignored_.push_back(bins);
    }
    if (!has_spike) return;
    const double dc_hz = axis.center_hz + axis.radio_offset_hz - axis.start_hz;
    dc_bin_ =
        static_cast<int>(std::lround(std::clamp<double>(dc_hz / axis.step_hz, -1, axis.bins)));
    const int main_lobe = static_cast<int>(axis.rbw_hz / axis.step_hz) + 1;
    const Bins all{0, static_cast<int>(axis.bins)};
    if (all.has(dc_bin_)) spike_ = Bins{dc_bin_, dc_bin_ + 1}.widened(main_lobe).within(all);
}

void Masks::watch_spike(std::span<const float> db, float jump_db, float loud_db) {
    if (spike_.empty()) return;
    if (!spike_floor_db_) spike_floor_db_ = db[dc_bin_];
    // More gain may raise the spike, but less need not lower it. A rise that is soon undone was a
    // burst's splatter, and what then stood on the centre may have been a signal.
    if (jump_db > 0) {
        if (lessons_to_undo_ == 0) before_rise_db_ = *spike_floor_db_;
        lessons_to_undo_ = 8;
        *spike_floor_db_ += std::clamp(db[dc_bin_] - *spike_floor_db_, 0.0F, jump_db);
    } else if (jump_db < 0 && lessons_to_undo_ > 0) {
        *spike_floor_db_ -= std::clamp(*spike_floor_db_ - before_rise_db_, 0.0F, -jump_db);
    }
    spike_excess_db_ = db[dc_bin_] - *spike_floor_db_;
    const auto lobe = db.subspan(spike_.begin, spike_.size());
    spike_masked_ = std::ranges::max(lobe) < *spike_floor_db_ + loud_db;
}

void Masks::learn() {
    constexpr float rate = 0.25F, most_rise_db = 2;
    if (lessons_to_undo_ > 0) --lessons_to_undo_;
    if (spike_masked_ && spike_floor_db_)
        *spike_floor_db_ += rate * std::min(spike_excess_db_, most_rise_db);
}

void Masks::apply(std::span<const float> db, const Excerpt& copy) const {
    if (spike_masked_) cut_down(spike_, db, copy);
    for (const auto bins : ignored_) cut_down(bins, db, copy);
}

bool Masks::explain(Bins bins) const {
    const auto explains = [&](Bins masked) {
        return masked.has(bins.middle()) && bins.size() < 3 * masked.size();
    };
    return (spike_masked_ && explains(spike_)) || std::ranges::any_of(ignored_, explains);
}

}  // namespace spectrad::detection
