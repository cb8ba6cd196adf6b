#include "sinks/mqtt/mailbox.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "core/text.h"

namespace spectrad::mqtt {

using namespace std::chrono_literals;

Mailbox::Mailbox(LinkSettings link)
    : url_{link.url}, waker_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)}, orders_{std::move(link)} {
    if (!waker_) throw std::runtime_error{fmt::format("{}: {}", url_, error_text(errno))};
}

void Mailbox::configure(const LinkSettings& link) {
    const std::lock_guard lock{mutex_};
    if (link == orders_.link) return;
    orders_.link = link;
    if (orders_.revision > 0) ++orders_.revision;
    logged_.clear();
    owes_good_news_ = true;
    wake();
    changed_.notify_all();
}

void Mailbox::admit(const Identity& identity) {
    const std::lock_guard lock{mutex_};
    if (orders_.revision > 0 && orders_.node == identity.node) return;
    orders_.node = identity.node;
    orders_.first_pipeline = identity.pipeline;
    ++orders_.revision;
    last_progress_ = SteadyClock::now();
    wake();
    changed_.notify_all();
}

void Mailbox::post(Snapshot snapshot) {
    constexpr std::size_t most_snapshots = 256;
    const std::lock_guard lock{mutex_};
    if (closed_) return;
    const auto now = SteadyClock::now();
    if (snapshots_.empty()) backlog_since_ = now;
    snapshots_.push_back(std::move(snapshot));
    if (failure_ || snapshots_.size() > most_snapshots || now > backlog_since_ + 5s)
        keep_last_snapshots();
    wake();
}

/// A broker that comes back is told the present state, not the way there. The events tell that.
void Mailbox::keep_last_snapshots() {
    std::set<std::string> seen;
    std::deque<Snapshot> last;
    for (; !snapshots_.empty(); snapshots_.pop_back())
        if (seen.insert(snapshots_.back().feed->identity.pipeline).second)
            last.push_front(std::move(snapshots_.back()));
    snapshots_.swap(last);
}

void Mailbox::post(const std::shared_ptr<Feed>& feed, const Event& event) {
    const std::lock_guard lock{mutex_};
    if (closed_) return;
    if (!events_.push({feed, event}, feed->settings.events.most_waiting)) {
        const auto now = SteadyClock::now();
        dropping_until_ = now + 10s;
        if (drop_warning_.allow(now)) {
            log::warning("{}: {} is {}, so the oldest events are dropped", feed->identity.pipeline,
                         url_, connected_ ? "too slow" : "away");
        }
    }
    wake();
}

OutputStatus Mailbox::status(const Feed& feed) {
    const std::lock_guard lock{mutex_};
    const auto now = SteadyClock::now();
    auto problem = failure_;
    if (!problem && !connected_ && now > last_progress_ + 5s) problem = "no answer yet";
    if (!problem && now < dropping_until_) problem = "it is too slow, so events are dropped";
    return {"broker",
            "brokers",
            {"url", url_},
            {{"connected", "1 while the broker is connected.", connected_, false},
             {"events_sent", "Events that the broker has acknowledged.", feed.done},
             {"events_waiting", "Events that wait for the broker.", feed.waiting, false},
             {"events_dropped", "Events that found no room to wait in.", feed.dropped}},
            std::move(problem)};
}

void Mailbox::amend_for_broker(OutputStatus& output) const {
    if (output.label.value != url_) return;
    if (auto& connected = output.figures.front().value; std::exchange(connected, 1) == 0)
        output.problem.reset();
}

unsigned Mailbox::session() {
    const std::lock_guard lock{mutex_};
    return connected_ ? sessions_ : 0;
}

void Mailbox::close() {
    const std::lock_guard lock{mutex_};
    closed_ = true;
    last_progress_ = SteadyClock::now();
    wake();
    changed_.notify_all();
}

void Mailbox::hurry() {
    const std::lock_guard lock{mutex_};
    give_up_ = std::min(give_up_, SteadyClock::now() + 850ms);
    changed_.notify_all();
}

bool Mailbox::has_ended() {
    const std::lock_guard lock{mutex_};
    return ended_;
}

/// The thread may be held by a name's look-up, and is then left behind.
void Mailbox::await_end() {
    std::unique_lock lock{mutex_};
    const auto deadline = [this] { return std::min(give_up_, last_progress_ + 5s); };
    while (!ended_ && SteadyClock::now() < deadline()) changed_.wait_until(lock, deadline());
    give_up_events();
}

void Mailbox::give_up_events() {
    if (std::exchange(gave_up_, true)) return;
    if (const auto count = events_.drop_all() + unconfirmed_)
        log::warning("{} did not get the last {} event(s)", url_, count);
}

Mailbox::Orders Mailbox::orders() {
    const std::lock_guard lock{mutex_};
    return orders_;
}

bool Mailbox::is_outdated(unsigned revision) {
    const std::lock_guard lock{mutex_};
    return orders_.revision != revision;
}

bool Mailbox::is_closed() {
    const std::lock_guard lock{mutex_};
    return closed_;
}

void Mailbox::wake() {
    if (!std::exchange(woken_, true)) ::eventfd_write(waker_.get(), 1);
}

void Mailbox::rearm() {
    const std::lock_guard lock{mutex_};
    eventfd_t count = 0;
    if (std::exchange(woken_, false)) ::eventfd_read(waker_.get(), &count);
}

void Mailbox::await_orders(unsigned revision, SteadyClock::duration longest) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, longest, [&] { return closed_ || orders_.revision != revision; });
}

/// A run's last events go before the status that tells of its end.
std::optional<Snapshot> Mailbox::take_snapshot() {
    const std::lock_guard lock{mutex_};
    std::set<std::string> held;
    for (auto one = snapshots_.begin(); one != snapshots_.end(); ++one) {
        const auto& status = one->status;
        const auto& pipeline = one->feed->identity.pipeline;
        if (status && (status->state == State::finished || status->state == State::failed) &&
            one->feed->waiting > 0)
            held.insert(pipeline);
        if (held.contains(pipeline)) continue;
        auto snapshot = std::move(*one);
        snapshots_.erase(one);
        return snapshot;
    }
    return std::nullopt;
}

std::optional<EventQueue::Item> Mailbox::take_event() {
    const std::lock_guard lock{mutex_};
    unconfirmed_ += !events_.empty();
    return events_.take();
}

void Mailbox::put_back(EventQueue::Item item) {
    const std::lock_guard lock{mutex_};
    --unconfirmed_;
    events_.put_back(std::move(item));
}

void Mailbox::note_progress(EventTally* tally) {
    const std::lock_guard lock{mutex_};
    last_progress_ = SteadyClock::now();
    if (!tally) return;
    --unconfirmed_;
    ++tally->done;
}

void Mailbox::note_connected() {
    const std::lock_guard lock{mutex_};
    connected_ = true;
    ++sessions_;
    failure_.reset();
    dropping_until_ = {};
    last_progress_ = connected_at_ = SteadyClock::now();
    if (std::exchange(owes_good_news_, false)) log::info("connected to {}", url_);
}

void Mailbox::note_failure(const std::string& cause) {
    const std::lock_guard lock{mutex_};
    if (std::exchange(connected_, false) && SteadyClock::now() > connected_at_ + 1min)
        logged_.clear();
    failure_ = cause;
    keep_last_snapshots();
    if (!logged_.insert(cause).second) return;
    log::warning("{}: {}", url_, cause);
    owes_good_news_ = true;
}

void Mailbox::note_end() {
    const std::lock_guard lock{mutex_};
    connected_ = false;
    ended_ = true;
    give_up_events();
    changed_.notify_all();
}

}  // namespace spectrad::mqtt
