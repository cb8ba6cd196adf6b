#pragma once

#include <algorithm>

#include "core/log.h"
#include "core/units.h"
#include "sources/live/rate_check.h"
#include "sources/source.h"

namespace spectrad {

/// Warns when a sender, which cannot be told a rate, keeps to another than the one expected.
class RateWatch {
public:
    /// For a new connection or a new rate.
    void restart() noexcept { check_.reset(); }

    /// Counts what a read of `source` gave, lost samples included, and passes it on.
    ReadResult note(const Source& source, ReadResult result) {
        if (result.status == ReadStatus::timeout) return result;
        if (result.samples == 0) {
            restart();
            return result;
        }
        const double rate_hz = source.info().sample_rate_hz;
        if (!check_)
            check_.emplace(rate_hz, static_cast<std::uint64_t>(std::min(rate_hz / 2, usual_burst)));
        const auto now = SteadyClock::now();
        if (const auto measured = check_->add(result.samples, now); measured && warning_.allow(now))
            log::warning(
                "{} delivers about {:.3g} MS/s, not the {} expected. Either 'sample_rate' or "
                "'format' does not match the sender, and the frequency axis is wrong, or samples "
                "are lost unseen on the way",
                source.name(), *measured / 1e6, format_si(rate_hz, "S/s"));
        return result;
    }

private:
    /// What an RTL stick behind the sender delivers at a time.
    static constexpr double usual_burst = 131072;

    std::optional<RateCheck> check_;
    log::RateLimit warning_{std::chrono::minutes{10}};
};

}  // namespace spectrad
