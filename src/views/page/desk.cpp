#include "views/page/desk.h"

#include <utility>

#include "views/page/measuring.h"

namespace spectrad::web {
namespace {

bool take_room(const Frame& frame, std::size_t& room) {
    if (frame.bytes() > room) return false;
    room -= frame.bytes();
    return true;
}

std::optional<Frame> hold_from(const Frame* frame, std::size_t& room) {
    if (!frame || !take_room(*frame, room)) return std::nullopt;
    Frame hold{.axis = frame->axis};
    // Without their summaries, which merging would leave behind.
    for (const auto& band : frame->bands)
        hold.bands.emplace_back(band.grid(),
                                std::vector(band.levels().begin(), band.levels().end()));
    return hold;
}

bool fits(const std::optional<Frame>& hold, const Frame& frame) {
    return hold && is_comparable(frame.bands, frame.axis.unit, frame.axis.rbw_hz, *hold);
}

}  // namespace

void Desk::arrange(const Wishes& wishes, const std::deque<SharedFrame>& recent, std::size_t room) {
    const auto before = std::exchange(wishes_, wishes);
    const auto latest = recent.empty() ? nullptr : recent.back();
    if (wishes.paused_on != before.paused_on) {
        paused_.reset();
        for (const auto& frame : recent)
            if (frame->sequence == wishes.paused_on && take_room(*frame, room)) paused_ = frame;
        paused_hold_ = hold_from(paused_ && hold_ ? &*hold_ : nullptr, room);
    }
    if (wishes.hold != before.hold) {
        hold_ = hold_from(wishes.hold != 0 ? latest.get() : nullptr, room);
        paused_hold_ = hold_from(wishes.hold != 0 ? paused_.get() : nullptr, room);
    }
    if (wishes.store != before.store) {
        stored_ = wishes.paused_on ? paused_ : latest;
        if (wishes.store == 0 || (stored_ && !take_room(*stored_, room))) stored_.reset();
    }
}

void Desk::see(const Frame& frame, std::size_t room) {
    if (wishes_.hold == 0) return;
    if (hold_ && fits(hold_, frame)) {
        for (std::size_t i = 0; i < frame.bands.size(); ++i)
            hold_->bands[i].merge(frame.bands[i].levels());
    } else {
        hold_ = hold_from(&frame, room);
    }
}

const Frame* Desk::hold_for(const Frame& frame) const noexcept {
    const auto& hold = &frame == paused_.get() ? paused_hold_ : hold_;
    return hold && fits(hold, frame) ? &*hold : nullptr;
}

std::size_t Desk::bytes() const noexcept {
    return (paused_ ? paused_->bytes() : 0) + (stored_ ? stored_->bytes() : 0) +
           (hold_ ? hold_->bytes() : 0) + (paused_hold_ ? paused_hold_->bytes() : 0);
}

}  // namespace spectrad::web
