#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace spectrad {

/// Tells when a live pipe's time must be put right. A pipe that is kept waiting is behind the clock
/// through no fault of its own, and has lost nothing; so it is judged only while we wait for it.
class PipeWatch {
public:
    void note_read(std::int64_t began_ns, std::int64_t ended_ns) noexcept {
        const auto away_ns = began_ns - std::exchange(ended_ns_, ended_ns).value_or(began_ns);
        last_wait_ns_ = ended_ns - began_ns;
        waited_ns_ = std::clamp<std::int64_t>(waited_ns_ - away_ns + last_wait_ns_, 0, second);
        if (owed_ns_ < second) owed_ns_ += (away_ns + last_wait_ns_) / 1000;
    }

    /// Whether a next sample that is this late comes after a gap.
    bool has_fallen_behind(std::int64_t late_ns) const noexcept {
        return is_awaited() && late_ns > 2 * second;
    }

    void note_gap(std::int64_t length_ns) noexcept {
        owed_ns_ += length_ns;
        waited_ns_ = last_wait_ns_ = 0;
    }

    /// How far to put back the time of a sample that came this early. A recording may run ahead as
    /// it likes, so it is no more than a fast crystal explains, or a gap that was a backlog.
    std::int64_t correction_ns(std::int64_t early_ns) noexcept {
        if (!is_awaited() || last_wait_ns_ < second / 1000) return 0;
        const auto back_ns = std::clamp<std::int64_t>(early_ns, 0, owed_ns_);
        owed_ns_ -= back_ns;
        return back_ns;
    }

private:
    static constexpr std::int64_t second = 1'000'000'000;

    bool is_awaited() const noexcept { return waited_ns_ >= second / 2; }

    std::optional<std::int64_t> ended_ns_;
    std::int64_t last_wait_ns_ = 0;
    std::int64_t waited_ns_ = 0;  ///< Lately: the time in reads, less the time between them.
    std::int64_t owed_ns_ = 0;
};

}  // namespace spectrad
