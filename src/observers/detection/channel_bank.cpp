#include "observers/detection/channel_bank.h"

#include <cmath>
#include <utility>

namespace spectrad::detection {
namespace {

constexpr double power_window_s = 1;
/// With fewer, no spectrum of a burst need be full, and nothing tells its power.
constexpr double fewest_spectra = 3 - 0.05;
/// So many more gappy spectra than full ones are a train of short bursts.
constexpr int gappy_run = 3;

/// The edge of a signal in the next channel does not count.
bool is_in_channel(Bins core, Bins channel) {
    return core.overlaps(channel.widened(-channel.size() / 4)) ||
           channel.widened(-1).has(core.middle());
}

}  // namespace

ChannelBank::ChannelBank(const DetectSettings& settings, const Axis& axis, std::size_t edge)
    : edge_{edge},
      power_{axis},
      index_{settings.channels.empty() ? 0 : static_cast<int>(axis.bins)} {
    for (std::size_t index = 0; index < settings.channels.size(); ++index) {
        const auto& range = settings.channels[index].span;
        if (!covers(axis, range)) continue;
        const auto span = power_.add(range);
        const Bins bins{static_cast<int>(span.first), static_cast<int>(span.last) + 1};
        index_.add(bins, channels_.size());
        meters_.push_back({span});
        channels_.push_back({index, bins});
    }
    active_.reserve(channels_.size());
    window_ = {settings.occupancy_window_s, channels_.size() * figures};
}

void ChannelBank::note_signal(Bins core, bool gappy) {
    if (channels_.empty()) return;
    for (const auto number : index_.near({core}))
        if (is_in_channel(core, channels_[number].bins)) mark_busy(number, gappy);
}

void ChannelBank::note_floor_signal(Bins bins) {
    if (channels_.empty()) return;
    for (const auto number : index_.near({bins})) {
        auto& channel = channels_[number];
        if (!is_in_channel(bins, channel.bins)) continue;
        if (2 * channel.bins.size() >= bins.size())
            mark_busy(number, false);
        else if (!std::exchange(channel.covered, true))
            covered_.push_back(number);
    }
}

void ChannelBank::mark_busy(std::size_t number, bool gappy) {
    auto& channel = channels_[number];
    channel.gappy = gappy && (channel.gappy || !channel.busy);
    if (!std::exchange(channel.busy, true) && !channel.burst) active_.push_back(number);
}

void ChannelBank::add(std::span<const float> db, double length_s) {
    if (channels_.empty()) return;
    ++spectrum_;
    power_.take(db);
    for (auto& meter : meters_) {
        meter.power_before = std::exchange(meter.power, power_.in(meter.span));
        meter.energy += meter.power * length_s;
    }
    energy_s_ += length_s;
    if (energy_s_ >= power_window_s) {
        last_energy_s_ = std::exchange(energy_s_, 0);
        for (std::size_t number = 0; number < meters_.size(); ++number)
            channels_[number].last_energy = std::exchange(meters_[number].energy, 0);
    }

    // Noise changes slowly, so each spectrum brings only some channels' up to date. The one before
    // this is used, since only now is it known that no burst began in it.
    const std::size_t stride = spectrum_ <= 2 ? 1 : 8;
    for (auto number = spectrum_ % stride; number < meters_.size(); number += stride) {
        const auto& channel = channels_[number];
        if (channel.busy || channel.burst || spectrum_ <= channel.quiet_from) continue;
        auto& meter = meters_[number];
        meter.quiet += (meter.power_before - meter.quiet) / (meter.quiet > 0 ? 3 : 1);
    }

    window_.advance(length_s, [&](double part_s) {
        for (const auto number : active_)
            if (channels_[number].busy) window_.add(number * figures + busy_time, part_s);
        for (const auto number : covered_)
            if (!channels_[number].busy) window_.add(number * figures + busy_time, part_s);
    });
    for (const auto number : covered_) channels_[number].covered = false;
    covered_.clear();
    std::erase_if(active_, [&](std::size_t number) { return !follow_burst(number, length_s); });
}

/// False once the channel is quiet.
bool ChannelBank::follow_burst(std::size_t number, double length_s) {
    auto& channel = channels_[number];
    const auto& meter = meters_[number];
    const bool busy = std::exchange(channel.busy, false);
    if (edge_ == 0) return false;
    auto& burst = channel.burst;
    if (!burst) {
        const bool apart = spectrum_ > channel.quiet_from;
        burst.emplace(edge_, apart && meter.quiet > 0 ? meter.power_before - meter.quiet : 0);
        channel.close_after_last = !apart && spectrum_ > 1;
        channel.gappy_lead = 0;
    }
    channel.gappy_lead += busy && channel.gappy ? 1 : -1;
    if (channel.gappy_lead >= gappy_run) too_brief_ = channel.index;
    const double power = meter.power - meter.quiet;
    channel.unseen = busy ? 0 : channel.unseen + 1;
    // A chirp that wraps round is spread too thinly for detection, but its power is all there.
    const bool goes_on = busy || (channel.unseen <= 2 && meter.quiet > 0 && power > meter.quiet &&
                                  power > 0.75 * burst->recent_power());
    if (goes_on)
        window_.add(number * figures + air_time, burst->add(power, length_s));
    else
        end_burst(number, meter.quiet > 0 ? power : 0);
    return goes_on;
}

/// With nothing `after` it, its length is not known.
void ChannelBank::end_burst(std::size_t number, std::optional<double> after) {
    auto& channel = channels_[number];
    auto burst = *std::exchange(channel.burst, std::nullopt);
    window_.add(number * figures + air_time, burst.end(after.value_or(0)));
    channel.quiet_from = spectrum_ + 1;
    if (!after) return;
    window_.add(number * figures + bursts, 1);
    // Where pauses are hardly seen, others were missed, and what seems one burst is several.
    if (burst.spectra() < fewest_spectra || channel.close_after_last || channel.gappy_lead > 0)
        window_.add(number * figures + brief_bursts, 1);
    if (is_too_brief(number)) too_brief_ = channel.index;
}

void ChannelBank::interrupt() {
    for (const auto number : active_) end_burst(number, std::nullopt);
    active_.clear();
}

bool ChannelBank::is_too_brief(std::size_t number) const {
    if (const auto& channel = channels_[number]; channel.burst && channel.gappy_lead >= gappy_run)
        return true;
    return 2 * window_[number * figures + brief_bursts] > window_[number * figures + bursts];
}

void ChannelBank::describe(std::span<ChannelStatus> all) const {
    if (spectrum_ == 0) return;
    const bool has_second = last_energy_s_ > 0;
    const double observed_s = window_.observed_s();
    for (std::size_t number = 0; number < channels_.size(); ++number) {
        const auto& channel = channels_[number];
        auto& status = all[channel.index];
        const double power =
            has_second ? channel.last_energy / last_energy_s_ : meters_[number].energy / energy_s_;
        if (power > 0) status.power_db = decibels_of(power);
        status.occupancy = std::min(1.0, window_[number * figures + busy_time] / observed_s);
        if (edge_ == 0 || is_too_brief(number)) continue;
        const double pending_s = channel.burst ? channel.burst->pending_s() : 0;
        status.duty_cycle =
            std::min(1.0, (window_[number * figures + air_time] + pending_s) / observed_s);
    }
}

}  // namespace spectrad::detection
