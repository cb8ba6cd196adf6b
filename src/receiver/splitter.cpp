#include "receiver/splitter.h"

#include <algorithm>

#include "core/background.h"
#include "core/copy.h"
#include "core/log.h"

namespace spectrad {
namespace {

using Kind = Arrival::Kind;

constexpr std::chrono::milliseconds pump_period{100};

bool renews_stream(Kind kind) { return kind == Kind::opened || kind == Kind::changed; }

}  // namespace

class Splitter::Branch final : public Feed {
public:
    Branch(std::shared_ptr<Splitter> splitter, std::string name)
        : pipeline{std::move(name)},
          splitter_{std::move(splitter)},
          info_{splitter_->receiver_->monitor().state().stream} {}

    ~Branch() override {
        const Lock lock{splitter_->mutex_};
        splitter_->leave(*this);
        if (!closed_) --splitter_->unclosed_;
    }

    const StreamInfo& info() const noexcept override { return info_; }

    Arrival read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        auto& shared = *splitter_;
        Lock lock{shared.mutex_};
        if (!next_entry) {
            next_entry = shared.ring_ ? shared.ring_->end() : 0;
            position_ = origin_ = shared.position_;
            if (origin_ > 0)
                log::info("{}: joins {} where it is, {} samples from its start", pipeline,
                          shared.receiver_->source_name(), origin_);
            shared.for_pump_.notify_one();
        }
        if (shared.readers_.size() > 1) shared.start_pump();
        const auto has_news = [&] { return stopped || has_entry() || shared.ended_ || is_alone(); };
        if (!has_news() && !shared.for_readers_.wait_for(lock, timeout, has_news))
            return no_news(Kind::nothing);
        if (stopped) return no_news(Kind::ended);
        if (has_entry()) return own(take(into));
        if (shared.failure_) std::rethrow_exception(shared.failure_);
        return shared.ended_ ? no_news(Kind::ended) : read_alone(lock, into, timeout);
    }

    void start_afresh() override {
        auto& shared = *splitter_;
        Lock lock{shared.mutex_};
        if (stopped || !is_alone() || has_entry()) return;
        shared.source_in_use_ = true;
        lock.unlock();
        shared.receiver_->start_afresh();
        lock.lock();
        shared.source_in_use_ = false;
        shared.for_pump_.notify_one();
    }

    void stop() noexcept override {
        const Lock lock{splitter_->mutex_};
        splitter_->leave(*this);
    }

    void close() noexcept override {
        auto& shared = *splitter_;
        Lock lock{shared.mutex_};
        shared.leave(*this);
        if (std::exchange(closed_, true) || --shared.unclosed_ > 0) return;
        shared.for_readers_.wait(lock, [&] { return !shared.pumping_; });
        lock.unlock();
        shared.receiver_->close();
    }

    const std::string pipeline;

    // Under the splitter's lock.
    std::optional<std::uint64_t> next_entry;  ///< Of the ring. None until it is first read.
    bool stopped = false;

private:
    bool has_entry() const { return splitter_->ring_ && *next_entry < splitter_->ring_->end(); }
    bool is_alone() const {
        return splitter_->readers_.size() == 1 && !splitter_->pumping_ &&
               !splitter_->source_in_use_;
    }

    Arrival no_news(Kind kind) const {
        return {.kind = kind, .now_ns = steady_now_ns(), .timing = timing_};
    }

    Arrival read_alone(Lock& lock, std::span<std::byte> into, std::chrono::milliseconds timeout) {
        auto& shared = *splitter_;
        // One that joins a source which is open may have an old description of it.
        const bool joins = shared.begun_ && !std::exchange(described_, true);
        const auto arrival =
            joins ? no_news(Kind::changed) : own(shared.read_source(lock, into, timeout));
        if (renews_stream(arrival.kind)) info_ = shared.receiver_->info();
        // Those who came during this read begin after it.
        for (auto* other : shared.readers_)
            if (other != this) other->position_ = other->origin_ = shared.position_;
        described_ = true;
        stream_.reset();
        return arrival;
    }

    /// From the next entry that the ring still has, or what must be told before that.
    Arrival take(std::span<std::byte> into) {
        auto& shared = *splitter_;
        if (*next_entry < shared.ring_->begin()) {
            next_entry = shared.ring_->begin();
            taken_ = 0;
        }
        const auto& entry = (*shared.ring_)[*next_entry];
        Arrival arrival{.now_ns = entry.arrival.now_ns, .timing = entry.arrival.timing};
        if (position_ < entry.position) {
            arrival.kind = Kind::gap;
            arrival.lost = entry.position - position_;
            return arrival;
        }
        if (std::exchange(stream_, entry.stream) != entry.stream) {
            // The pump has only taken over from this reader, unless the description is another.
            const bool differs = !std::exchange(described_, true) || info_ != *entry.stream;
            info_ = *entry.stream;
            arrival.kind = Kind::changed;
            if (differs && !renews_stream(entry.arrival.kind)) return arrival;
        }

        arrival.kind = entry.arrival.kind;
        arrival.lost = taken_ == 0 ? entry.arrival.lost : 0;
        const auto part =
            entry.bytes.subspan(taken_, std::min(entry.bytes.size() - taken_, into.size()));
        copy_all(part, into.data());
        arrival.samples =
            part.empty() ? entry.arrival.samples : part.size() / bytes_per_sample(info_.format);
        taken_ += part.size();
        if (taken_ == entry.bytes.size()) {
            taken_ = 0;
            ++*next_entry;
            shared.for_pump_.notify_one();
        }
        return arrival;
    }

    /// Counts it, and puts its times on this feed's positions.
    Arrival own(Arrival arrival) {
        position_ += arrival.lost + arrival.samples;
        arrival.timing.line.position -= static_cast<std::int64_t>(origin_);
        timing_ = arrival.timing;
        return arrival;
    }

    const std::shared_ptr<Splitter> splitter_;
    StreamInfo info_;
    std::shared_ptr<const StreamInfo> stream_;  ///< The ring's, which `info_` is a copy of.
    bool described_ = false, closed_ = false;
    std::uint64_t position_ = 0;  ///< As the receiver counts, like the next.
    std::uint64_t origin_ = 0;
    std::size_t taken_ = 0;  ///< Bytes of the next entry.
    Timing timing_;
};

std::unique_ptr<Feed> Splitter::branch(std::string pipeline) {
    auto branch = std::make_unique<Branch>(shared_from_this(), std::move(pipeline));
    const Lock lock{mutex_};
    ++unclosed_;
    readers_.push_back(branch.get());
    return branch;
}

bool Splitter::has_ended() const {
    const Lock lock{mutex_};
    return ended_;
}

void Splitter::leave(Branch& branch) {
    branch.stopped = true;
    std::erase(readers_, &branch);
    if (blamed_ == &branch) blame(nullptr);
    if (readers_.empty()) {
        ended_ = true;
        receiver_->stop();
    }
    for_readers_.notify_all();
    for_pump_.notify_one();
}

Arrival Splitter::read_source(Lock& lock, std::span<std::byte> into,
                              std::chrono::milliseconds timeout) {
    source_in_use_ = begun_ = true;
    lock.unlock();
    Arrival arrival{.kind = Kind::ended};
    std::exception_ptr failure;
    try {
        arrival = receiver_->read(into, timeout);
    } catch (...) {
        failure = std::current_exception();
    }
    lock.lock();
    source_in_use_ = false;
    position_ += arrival.lost + arrival.samples;
    ended_ = ended_ || arrival.kind == Kind::ended;
    for_readers_.notify_all();
    for_pump_.notify_one();
    if (failure) std::rethrow_exception(failure_ = failure);
    return arrival;
}

void Splitter::start_pump() {
    if (pumping_ || ended_) return;
    if (!ring_)
        ring_.emplace(
            SampleRing::bytes_for(receiver_->monitor().state().stream, receiver_->pace()));
    in_background("receiver", [self = shared_from_this()] { self->pump(); });
    pumping_ = true;
}

void Splitter::pump() {
    Lock lock{mutex_};
    try {
        std::shared_ptr<const StreamInfo> stream;
        std::uint32_t doubt = 0;
        auto last_read_ns = steady_now_ns();
        while (readers_.size() > 1 && !ended_) {
            const auto room = source_in_use_ ? std::span<std::byte>{} : room_for_read();
            if (room.empty()) {
                const auto now_ns = steady_now_ns();
                if (source_in_use_) {
                    last_read_ns = now_ns;
                } else {
                    // The source is not to blame, and no other reader should seem to have stalled.
                    receiver_->monitor().counters().last_heard_ns = now_ns;
                    if (now_ns - last_read_ns > stall_ns) blame(&slowest());
                }
                for_pump_.wait_for(lock, pump_period);
                continue;
            }
            blame(nullptr);
            const auto position = position_;
            const auto arrival = read_source(lock, room, pump_period);
            last_read_ns = steady_now_ns();
            if (!stream || renews_stream(arrival.kind))
                stream = std::make_shared<StreamInfo>(receiver_->info());
            const bool same_doubt =
                std::exchange(doubt, arrival.timing.doubt) == arrival.timing.doubt;
            if (arrival.kind == Kind::nothing && same_doubt) continue;
            const auto samples =
                arrival.kind == Kind::samples ? static_cast<std::size_t>(arrival.samples) : 0;
            ring_->add({arrival, position, stream,
                        room.first(samples * bytes_per_sample(stream->format))});
        }
    } catch (...) {
        failure_ = std::current_exception();
        ended_ = true;
    }
    blame(nullptr);
    pumping_ = false;
    for_readers_.notify_all();
}

/// The one that the source must wait for, if it must. Only its start waits for one that has never
/// read, which may itself wait for a subscriber for ever.
const Splitter::Branch& Splitter::slowest() const {
    const auto unread = begun_ ? std::optional{ring_->end()} : std::nullopt;
    return *std::ranges::min(readers_, {}, [&](const Branch* reader) {
        return reader->next_entry ? reader->next_entry : unread;
    });
}

void Splitter::blame(const Branch* branch) {
    if (std::exchange(blamed_, branch) == branch) return;
    receiver_->monitor().update([&](SourceState& state) {
        state.held_up_by = branch ? std::optional{branch->pipeline} : std::nullopt;
    });
}

/// Empty if the source must wait for a reader.
std::span<std::byte> Splitter::room_for_read() {
    const bool live = receiver_->pace() == Pace::live;
    const auto& oldest = slowest().next_entry;
    if (!oldest && !begun_) return {};
    ring_->forget_before(oldest.value_or(ring_->end()));
    while (live && ring_->room().empty()) ring_->forget_before(ring_->begin() + 1);
    return ring_->room();
}

}  // namespace spectrad
