#include "sinks/destinations.h"

#include <algorithm>
#include <typeinfo>

namespace spectrad {

bool Destinations::Open::can_serve(const Output& output) const {
    const auto& present = *opener;
    if (typeid(output) != typeid(present))
        throw output.origin().error(
            "another type of output has this place until the daemon restarts");
    return destination->can_serve(output);
}

void Destinations::reserve(const Uses& uses) {
    const std::lock_guard work{work_mutex_};
    for (const auto& use : uses) {
        const auto& place = use.output->place();
        const auto is_in_way = [&](const auto& entry) {
            return entry.second.destination->is_in_way_of(place);
        };
        if (const auto found = open_.find(place); found != open_.end())
            found->second.can_serve(*use.output);
        else if (std::ranges::none_of(open_, is_in_way))
            open(uses, use, false);
    }
}

void Destinations::commit(const Uses& uses) {
    const std::lock_guard work{work_mutex_};
    const bool retired = retire_if([&](const Open& one) {
        const auto own = uses_at(uses, one.opener->place());
        if (!own.empty()) return !one.can_serve(*own.front().output);
        return std::ranges::any_of(uses, [&](const Use& use) {
            return one.destination->is_in_way_of(use.output->place());
        });
    });
    std::exception_ptr failure;
    for (const auto& use : uses) {
        try {
            const auto& place = use.output->place();
            if (const auto found = open_.find(place); found != open_.end())
                found->second.destination->adapt(uses_at(uses, place));
            else
                open(uses, use, retired);
        } catch (const std::exception&) {
            if (!failure) failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
}

void Destinations::keep_only(const Uses& uses) {
    const std::lock_guard work{work_mutex_};
    if (closed_) return;
    for (const auto& entry : open_) entry.second.destination->settle(uses);
    retire_if([&](const Open& one) { return uses_at(uses, one.opener->place()).empty(); });
}

void Destinations::open(const Uses& uses, const Use& first, bool was_ours) {
    if (closed_) throw std::runtime_error{"the daemon is stopping"};
    const auto& place = first.output->place();
    Open opened{first.output, first.output->open(uses_at(uses, place), was_ours)};
    const std::lock_guard lock{mutex_};
    open_.emplace(place, std::move(opened));
}

bool Destinations::retire_if(const std::function<bool(const Open&)>& must_go) {
    bool any = false;
    for (auto next = open_.begin(); next != open_.end();) {
        const auto entry = next++;
        if (!must_go(entry->second)) continue;
        entry->second.destination->retire();
        any = true;
        const std::lock_guard lock{mutex_};
        ending_.push_back(std::move(open_.extract(entry).mapped().destination));
    }
    const std::lock_guard lock{mutex_};
    std::erase_if(ending_, [this](const auto& destination) {
        const bool ended = destination->has_ended();
        if (ended) lost_by_ended_ += destination->records_lost(false);
        return ended;
    });
    return any;
}

std::unique_ptr<Sink> Destinations::tap(const Use& use, const Identity& identity) {
    const std::lock_guard work{work_mutex_};
    const auto found = open_.find(use.output->place());
    if (found == open_.end()) throw std::runtime_error{use.output->place() + " is not open"};
    return found->second.destination->tap(use, identity);
}

void Destinations::close() {
    const std::lock_guard work{work_mutex_};
    closed_ = true;
    for (const auto& entry : open_) entry.second.destination->close();
    for (const auto& entry : open_) entry.second.destination->await_end();
    for (const auto& destination : ending_) destination->await_end();
}

void Destinations::hurry() {
    const std::lock_guard lock{mutex_};
    for (const auto& entry : open_) entry.second.destination->hurry();
    for (const auto& destination : ending_) destination->hurry();
}

std::uint64_t Destinations::records_lost(bool at_exit) const {
    const std::lock_guard lock{mutex_};
    auto lost = lost_by_ended_;
    for (const auto& entry : open_) lost += entry.second.destination->records_lost(at_exit);
    for (const auto& destination : ending_) lost += destination->records_lost(at_exit);
    return lost;
}

}  // namespace spectrad
