#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace spectrad {

inline constexpr std::size_t sequence_bytes = 8;

/// Tells from the datagrams' sequence numbers what has gone missing.
class UdpSequence {
public:
    enum class Kind {
        onward,
        resumed,    ///< The first since reopen(), and none is missing.
        late,       ///< It has come before, or has been counted as missing.
        restarted,  ///< It belongs to a new count.
    };
    struct Step {
        Kind kind = Kind::onward;
        std::uint64_t missing = 0;
    };

    /// After a silence. A sender that was only out of reach carries on with its count.
    void reopen() noexcept { reopened_ = true; }

    Step follow(std::uint64_t number, std::uint64_t most_missing) noexcept {
        const bool reopened = std::exchange(reopened_, false);
        const auto expected = next_.value_or(number);
        if (number < expected && expected - number <= most_overtaken && !reopened)
            return {Kind::late};
        const bool first = !std::exchange(next_, number + 1);
        if (number - expected > most_missing) return {Kind::restarted};
        if (number == expected && reopened && !first) return {Kind::resumed};
        return {Kind::onward, number - expected};
    }

private:
    static constexpr std::uint64_t most_overtaken = 64;

    std::optional<std::uint64_t> next_;
    bool reopened_ = false;
};

/// Notices a sequence number at the front of datagrams that are said to hold only samples.
class HeaderWatch {
public:
    /// Only the first few are looked at: in months, quiet samples would count up by chance.
    bool looking() const noexcept { return seen_ < 32; }
    bool certain() const noexcept { return run_ >= 3; }

    /// Takes a datagram's first bytes, and says whether they carry on a count.
    bool suspects(std::uint64_t front) noexcept {
        // No sender has sent 2^40 datagrams.
        const bool counts = seen_ > 0 && front == last_ + 1 && front >> 40 == 0;
        run_ = counts ? run_ + 1 : 0;
        last_ = front;
        ++seen_;
        return counts;
    }

private:
    int seen_ = 0, run_ = 0;
    std::uint64_t last_ = 0;
};

}  // namespace spectrad
