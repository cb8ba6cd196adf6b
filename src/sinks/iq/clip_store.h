#pragma once

#include <atomic>
#include <mutex>

#include "sinks/iq/clip_folder.h"
#include "sinks/iq/clip_renderer.h"

namespace spectrad::iq {

/// What has become of an output's clips, over all its runs. Any thread; it never waits.
class ClipTally {
public:
    explicit ClipTally(std::string folder) : folder_{std::move(folder)} {}

    OutputStatus status() const;
    void count_dropped(std::uint64_t clips, std::string_view why);

private:
    friend class ClipStore;

    bool has_problem() const;
    void set_problem(std::optional<std::string> problem);

    const std::string folder_;
    std::atomic<std::uint64_t> written_ = 0, dropped_ = 0, bytes_kept_ = 0;
    std::atomic<std::int64_t> waiting_since_ns_ = 0;  ///< For the disk; 0 while it is not.

    mutable std::mutex mutex_;
    std::optional<std::string> problem_;
    log::RateLimit drop_warning_;
};

/// An output's folder, which an ending run and the next may use at once. Calls wait for the disk.
class ClipStore {
public:
    /// Throws as ClipFolder does.
    ClipStore(const ClipSettings& settings, std::shared_ptr<ClipTally> tally);

    /// Throws std::runtime_error, once it has counted the clip as dropped.
    ClipEvent write(const Cut& cut, ClipRenderer& renderer, const ClipSettings& settings,
                    const Identity& identity);
    /// While there is nothing to write: finds out whether a problem has come or gone.
    void tend(const ClipSettings& settings);

private:
    class Visit;

    ClipFolder& tended(const ClipSettings& settings);
    void abandon() noexcept;

    std::mutex mutex_;
    std::optional<ClipFolder> folder_;  ///< A lazy output has none until it is needed.
    const std::shared_ptr<ClipTally> tally_;
};

}  // namespace spectrad::iq
