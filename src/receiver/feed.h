#pragma once

#include "receiver/stream_clock.h"
#include "sources/source.h"

namespace spectrad {

/// When and how the samples are being taken. Positions count all that a feed has told of: the
/// samples that it gave, and those that were lost or thrown away.
struct Timing {
    TimeLine line;                   ///< For a live source, on the steady clock.
    std::int64_t utc_offset_ns = 0;  ///< What makes that UTC.
    /// While not 0, the samples may be a backlog and older than they seem, and the line may yet
    /// move for them. Each new doubt has another number.
    std::uint32_t doubt = 0;
    bool rate_trusted = true;  ///< False if they come at another rate than they should.
    std::uint64_t tuning = 0;
    std::optional<Gain> retuned_gain;  ///< As it was asked for, if it is not the config's.
};

/// The outcome of one read.
struct [[nodiscard]] Arrival {
    enum class Kind {
        nothing,
        samples,
        settling,     ///< `samples` came, but were thrown away as unfit.
        gap,          ///< The samples from here on do not follow those before.
        opened,       ///< The source has been opened, and info() may have changed.
        changed,      ///< info() has changed, and holds for the samples from here on.
        interrupted,  ///< The source is gone, until it is `opened` again.
        ended,
    };

    Kind kind = Kind::nothing;
    std::uint64_t samples = 0;
    /// Ahead of `samples`. Without a gap it is not known where they went missing, and frames run
    /// on.
    std::uint64_t lost = 0;
    std::uint64_t bytes_read_back = 0;  ///< From the memory that the samples were written to.
    std::int64_t now_ns = 0;            ///< On the steady clock.
    Timing timing;                      ///< It holds once this has been counted.
};

/// A stream of timed samples, which one analysis reads on its capture thread.
class Feed {
public:
    virtual ~Feed() = default;

    virtual const StreamInfo& info() const noexcept = 0;

    /// As Source::read(), but opening a source, or pausing between tries, outlasts `timeout`.
    /// Throws if the source has failed for good.
    virtual Arrival read(std::span<std::byte> into, std::chrono::milliseconds timeout) = 0;

    /// The reader has been away for longer than a radio can buffer, and has taken no sample since
    /// it was opened. Opening it afresh spares the stream a first gap.
    virtual void start_afresh() = 0;

    /// Any thread. Reads give `ended` from now on, and none waits.
    virtual void stop() noexcept = 0;
    /// After the last read. A driver may hang in it.
    virtual void close() noexcept = 0;
};

}  // namespace spectrad
