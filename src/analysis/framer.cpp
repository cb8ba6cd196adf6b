#include "analysis/framer.h"

#include <algorithm>

#include "core/clock.h"

namespace spectrad {

Framer::Framer(const Job& job, SlotRing& ring, Counters& counters)
    : job_{job},
      width_{bytes_per_sample(job.format)},
      ring_{ring},
      counters_{counters},
      tail_(job.size * width_),
      whole_{job.average} {
    set_lead(whole_);
}

void Framer::begin_hop(std::uint64_t frames) {
    hopping_ = true;
    whole_ = frames;
    set_lead(frames);
}

void Framer::set_lead(std::uint64_t frames) {
    lead_ = frames;
    std::uint64_t room = job_.slot_frames;
    if (hopping_)
        room = std::min(room, lead_);
    else if (job_.prefers_whole_spectra && lead_ < room)
        room -= (room - lead_) % whole_;
    capacity_ = job_.samples_in(static_cast<std::uint32_t>(room));
}

bool Framer::hold_slot(bool wait) {
    if (lease_) return true;
    lease_ = ring_.lease(wait);
    if (lease_) std::copy_n(tail_.begin(), held_ * width_, lease_->memory().begin());
    return lease_.has_value();
}

std::span<std::byte> Framer::room() const {
    return lease_->memory().subspan(held_ * width_, (capacity_ - held_) * width_);
}

void Framer::accept(std::uint64_t samples) {
    held_ += static_cast<std::size_t>(samples);
    counters_.position += samples;
    run_open_ = true;
}

void Framer::lose(std::uint64_t samples) {
    counters_.position += samples;
    counters_.lost += samples;
    counters_.lost_in_capture += samples;
}

void Framer::discard(std::uint64_t samples) {
    counters_.position += samples;
    counters_.discarded += samples;
}

std::uint32_t Framer::frames() const noexcept {
    return held_ < job_.size ? 0 : static_cast<std::uint32_t>((held_ - job_.size) / job_.hop + 1);
}

void Framer::submit(const SlotStamp& stamp) { submit(stamp, false); }

void Framer::close_run(const SlotStamp& stamp) {
    const bool spectrum_open = lead_ < whole_;
    if (!run_open_ && !spectrum_open) return;
    if ((frames() > 0 || spectrum_open) && hold_slot(true)) submit(stamp, true);
    discard_rest();
    set_lead(whole_);
}

void Framer::break_run(const SlotStamp& stamp) {
    if (frames() > 0) submit(stamp, false);
    discard_rest();
}

void Framer::discard_rest() {
    counters_.discarded += held_ - covered_;
    held_ = covered_ = 0;
    run_open_ = false;
}

void Framer::submit(const SlotStamp& stamp, bool closes) {
    const std::uint32_t count = frames();
    const FilledSlot filled{.batch = {.frames = count, .lead = lead_, .closes = closes},
                            .stamp = stamp,
                            .first_sample = first_sample(),
                            .fresh_samples = count > 0 ? job_.samples_in(count) - covered_ : 0,
                            .lost_before = counters_.lost_in_capture};
    const std::size_t passed = std::size_t{count} * job_.hop;
    held_ -= passed;
    std::copy_n(lease_->memory().data() + passed * width_, held_ * width_, tail_.begin());
    counters_.slot_bytes_read += held_ * width_;
    if (count > 0) covered_ = job_.size - job_.hop;
    set_lead(count < lead_ ? lead_ - count : whole_ - (count - lead_) % whole_);
    // A batch that is never taken up is a standstill too.
    if (counters_.computing_since_ns == 0) counters_.computing_since_ns = steady_now_ns();
    ring_.submit(*std::exchange(lease_, std::nullopt), filled);
}

}  // namespace spectrad
