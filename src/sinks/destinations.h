#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "sinks/output.h"

namespace spectrad {

/// All that the daemon's outputs have open. A reload reserves, commits, and then keeps only what
/// it uses; to roll back is to commit and keep the old uses. All but the last two calls may wait.
class Destinations {
public:
    ~Destinations() { keep_only({}); }

    /// Opens those that are new, but disturbs none that is open, so one that another is in the way
    /// of is left to commit(). Throws if one cannot be had.
    void reserve(const Uses& uses);
    /// Makes each fit its uses, and retires those in the way. Throws the first failure, once it has
    /// tried them all.
    void commit(const Uses& uses);
    void keep_only(const Uses& uses);

    /// For a use that has been committed.
    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity);

    /// For good. Waits until readers, subscribers and disks have what is queued.
    void close();

    /// See Destination.
    void hurry();
    /// Of all that there have been: see Destination.
    std::uint64_t records_lost(bool at_exit) const;

private:
    struct Open {
        std::shared_ptr<const Output> opener;
        std::unique_ptr<Destination> destination;

        bool can_serve(const Output& output) const;
    };

    void open(const Uses& uses, const Use& first, bool was_ours);
    bool retire_if(const std::function<bool(const Open&)>& must_go);

    std::mutex work_mutex_;
    bool closed_ = false;

    mutable std::mutex mutex_;  ///< Only to change these, or to read them without the other lock.
    std::map<std::string, Open> open_;
    std::vector<std::unique_ptr<Destination>> ending_;
    std::uint64_t lost_by_ended_ = 0;
};

}  // namespace spectrad
