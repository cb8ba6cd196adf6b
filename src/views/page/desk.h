#pragma once

#include <deque>

#include "views/page/frame.h"

namespace spectrad::web {

using SharedFrame = std::shared_ptr<const Frame>;

/// What the daemon keeps of one trace for one viewer, with every bin, so that it stays true under
/// any zoom. `room` is how many more bytes it may take; it does without whatever does not fit.
class Desk {
public:
    struct Wishes {
        std::optional<std::uint64_t> paused_on;  ///< The sequence of the row that it stopped at.
        /// These are 0 for none. Another number starts the max hold afresh, or stores what is
        /// shown.
        std::uint64_t hold = 0, store = 0;
    };

    /// `recent` has the trace's last frames, the newest at the back.
    void arrange(const Wishes& wishes, const std::deque<SharedFrame>& recent, std::size_t room);
    /// Each new frame, whether or not the viewer is sent it.
    void see(const Frame& frame, std::size_t room);

    /// These may be null.
    const SharedFrame& paused() const noexcept { return paused_; }
    const SharedFrame& stored() const noexcept { return stored_; }
    const Frame* hold_for(const Frame& frame) const noexcept;

    std::size_t bytes() const noexcept;

private:
    Wishes wishes_;
    SharedFrame paused_, stored_;
    std::optional<Frame> hold_, paused_hold_;
};

}  // namespace spectrad::web
