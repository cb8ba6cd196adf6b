#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

namespace spectrad::web {

/// Work for viewers that may wait for a disk. One thread does it all in turn, at a low priority,
/// and lives only while there is some. Event loop only.
class Errands {
    struct Errand;
    struct Queue;

public:
    using Messages = std::deque<std::string>;
    /// It must own all that it uses, since nobody waits for it.
    using Work = std::function<Messages(const std::stop_token&)>;

    /// Calls its work off when it is destroyed.
    class Ticket {
    public:
        explicit Ticket(std::shared_ptr<Errand> errand) : errand_{std::move(errand)} {}
        Ticket(const Ticket&) = delete;
        Ticket& operator=(const Ticket&) = delete;
        ~Ticket();

        /// The next of the work's messages, if it is done and has any left.
        std::optional<std::string> next();
        /// It ran out of memory, most likely.
        bool has_failed() const noexcept;

    private:
        std::shared_ptr<Errand> errand_;
    };

    Errands();

    std::unique_ptr<Ticket> submit(Work work);

private:
    std::shared_ptr<Queue> queue_;
};

}  // namespace spectrad::web
