#pragma once

#include "tasks/analyze/emitters.h"
#include "tasks/report/strip.h"

namespace spectrad::occupancy {

/// Makes signals of the runs that overlap from one scan to the next. Their times are on the
/// figure's axis, and their frequencies are those of their strongest moment. A signal lives on
/// under a much wider run, which is a signal of its own.
class Follower {
public:
    void add(const Scan& scan, const Strip& strip);
    const analyze::Emitters& finish();

private:
    static constexpr double much_wider = 4.5;

    struct Open {
        FrequencyRange reach;  ///< When it was last seen.
        analyze::Signal signal;
        std::uint64_t seen = 0;  ///< In so many scans.
        double hidden_s = 0;     ///< Under a wider run. It counts once the signal is seen again.
        std::optional<std::size_t> moved_to;  ///< Its place in `next_`.

        double width_hz() const { return std::max(reach.span_hz(), signal.bandwidth_hz); }
        /// What was seen only once may be the first piece of a wide signal that is rising.
        bool is_steady() const { return seen > 1; }
    };
    /// A run of the present scan.
    struct Piece {
        FrequencyRange reach;
        Bins bins;
        analyze::Signal shape;
        int steady_signals = 0;  ///< That it touches.
        Open* owner = nullptr;
    };

    std::span<Piece> pieces_in(FrequencyRange reach);
    bool is_hidden(const Open& open, const Strip& strip);
    void claim_pieces(Open& open);
    void join(Open& open, Open& other);
    void go_on(const Scan& scan);

    std::vector<Open> open_, next_;
    std::vector<Piece> pieces_;  ///< By ascending frequency.
    double end_s_ = 0, slack_s_ = 0;
    analyze::Emitters emitters_{much_wider};
};

}  // namespace spectrad::occupancy
