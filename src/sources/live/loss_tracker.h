#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

namespace spectrad {

/// Works out what a driver has lost from its overflow reports, which carry no count, and its time
/// stamps. Most stamps count samples. But some come from a jittery clock, and those of SoapyRTLSDR
/// 0.3.3 count bytes from one buffer to the next, so stamps have to earn their trust.
class LossTracker {
public:
    explicit LossTracker(double rate_hz) : rate_hz_{rate_hz} {}

    /// The driver says that samples are missing before the next block.
    void overflow() noexcept { overflowed_ = true; }

    /// The samples lost before this block: nothing if none were, 0 if their number is unknown.
    /// `ends_buffer` is false if the next block will be more of the same buffer in the driver.
    std::optional<std::uint64_t> before(std::uint64_t samples, std::optional<std::int64_t> stamp_ns,
                                        bool ends_buffer) noexcept {
        const bool overflowed = std::exchange(overflowed_, false);
        const auto skipped = stamp_ns && stamped_ ? judge(*stamp_ns, overflowed) : 0;
        if (stamp_ns || overflowed) {
            stamped_ = stamp_ns.has_value();
            last_stamp_ns_ = stamp_ns.value_or(0);
            since_stamp_ = 0;
        }
        since_stamp_ += samples;
        starts_buffer_ = ends_buffer;
        if (skipped > 0 || overflowed) return skipped;
        return std::nullopt;
    }

private:
    /// The samples that the stamp shows to be missing, as far as it can be believed.
    std::uint64_t judge(std::int64_t stamp_ns, bool overflowed) noexcept {
        // Unsigned, so that no pair of stamps overflows.
        const auto elapsed_ns = static_cast<std::int64_t>(
            static_cast<std::uint64_t>(stamp_ns) - static_cast<std::uint64_t>(last_stamp_ns_));
        const double skipped = std::round(static_cast<double>(elapsed_ns) * 1e-9 * rate_hz_ -
                                          static_cast<double>(since_stamp_));
        const bool proven = agreements_ == enough_agreements;
        if (skipped == 0 && starts_buffer_ && !proven) ++agreements_;
        if (skipped < 0 || (skipped > 0 && !overflowed && !proven)) erratic_ = true;
        // A leap of over an hour is a clock that was set.
        if (erratic_ || skipped > 3600 * rate_hz_) return 0;
        return static_cast<std::uint64_t>(skipped);
    }

    static constexpr int enough_agreements = 3;

    double rate_hz_;
    bool overflowed_ = false;
    bool starts_buffer_ = true;
    bool stamped_ = false;
    std::int64_t last_stamp_ns_ = 0;
    std::uint64_t since_stamp_ = 0;
    int agreements_ = 0;
    bool erratic_ = false;
};

}  // namespace spectrad
