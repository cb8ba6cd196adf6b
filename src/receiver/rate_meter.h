#pragma once

#include <array>
#include <vector>

#include "sources/source.h"

namespace spectrad {

/// Holds a live source's count of samples against the clock, to find a wrong rate and loss that
/// nothing reports.
///
/// Its measure is the lag: the time that has passed, less the time that the samples would fill.
/// Bursts and hold-ups raise that only for a while, so the least in each half second is kept. Loss
/// makes those rise for good. Only a faster rate takes them lower than they have ever been.
class RateMeter {
public:
    enum class Verdict {
        right,
        in_doubt,     ///< It is too soon for proof, but the samples so far point to another rate.
        falls_short,  ///< Samples are missing, but the rest may be at the right rate.
        wrong,
    };

    /// For a stream that has been opened, or has a new rate. A rate that was wrong stays so until
    /// the samples show otherwise.
    void restart(const StreamInfo& stream, std::int64_t now_ns);

    /// Opening the radio took this long, and it may have been sampling meanwhile.
    void opened_in(std::int64_t ns) noexcept {
        run_.opening_s = static_cast<double>(ns) / 1e9;
        run_.allowed_lag_s = -run_.opening_s;
    }

    void note(std::uint64_t samples, std::int64_t now_ns, bool settling) noexcept;
    /// The source has told of this loss.
    void lost(std::uint64_t samples) noexcept { run_.samples += samples; }
    /// What a radio throws away just after this is of no known age, and proves no surplus.
    void retuned(std::int64_t now_ns) noexcept;
    /// A gap was taken to be that long. Any backlog after it proves no surplus either.
    void guessed(std::uint64_t samples, std::int64_t now_ns) noexcept;

    /// The samples that have been found missing since the last call.
    std::uint64_t take_shortfall() noexcept;
    Verdict verdict() const noexcept;
    /// For the verdicts `falls_short` and `wrong`.
    double measured_hz() const noexcept { return measured_hz_; }
    /// The rate, less any steady loss that is too heavy for a clock to take for drift.
    double pace_hz() const noexcept { return rate_hz_ * (1 - run_.steady_loss); }

private:
    struct Span {
        double time_s = 0, lag_s = 0;  ///< Where its lag was least.
        double start_s = 0;
        double gained_s = 0;  ///< How far the lag went under all before.
    };

    /// The line through the spans that have closed.
    struct Trend {
        double length_s;
        double missing;  ///< The share of the samples, which is negative for a surplus.
        bool steady;
    };

    double seconds_at(std::int64_t now_ns) const noexcept;
    void close_span(double now_s) noexcept;
    void watch_start(double now_s, double lag_s, bool excused) noexcept;
    Trend trend() const noexcept;
    bool looks_wrong() const noexcept;
    void judge(double now_s) noexcept;
    bool has_surplus(double now_s) const noexcept;
    bool is_usual(double rate_hz, double tolerance) const noexcept;
    void count_shortfall(const Span& known, double now_s) noexcept;

    double rate_hz_ = 0, measured_hz_ = 0;
    std::vector<double> usual_rates_hz_;
    int wrong_for_ = 0;  ///< How many more spans must find nothing amiss.

    struct Run {
        std::int64_t start_ns = 0;
        std::uint64_t samples = 0, shortfall = 0;
        double arrival_s = 0, steady_loss = 0;
        std::optional<Span> open;
        std::array<Span, 7> spans{};  ///< The newest is last.
        std::size_t closed = 0;
        std::optional<double> least_lag_s;
        double retuned_until_s = 0, guessed_until_s = 0, doubted_until_s = 0, short_until_s = 0;
        double opening_s = 0, allowed_lag_s = 0;
        std::optional<double> first_burst_until_s;
        bool looks_wrong = false;
        /// It was asked for more than any usual rate, and has not yet outrun this one.
        std::optional<double> rate_to_beat_hz;
        Span counted;  ///< Up to here, all loss has been.
        std::optional<double> last_loss_s;
    } run_;
};

}  // namespace spectrad
