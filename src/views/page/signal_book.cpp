#include "views/page/signal_book.h"

namespace spectrad::web {
namespace {

template <class Number>
Number field_of(const Event& event, std::string_view name) {
    for (const auto& field : event.fields)
        if (const auto* number = std::get_if<Number>(&field.value); number && field.name == name)
            return *number;
    return 0;
}

}  // namespace

void SignalBook::note(const Event& event) {
    const bool open = event.kind == "signal_started";
    if (!open && event.kind != "signal") return;
    const Signal signal{.id = field_of<std::int64_t>(event, "id"),
                        .time_ns = event.time_ns,
                        .duration_s = field_of<double>(event, "duration_s"),
                        .center_hz = field_of<double>(event, "center_hz"),
                        .bandwidth_hz = field_of<double>(event, "bandwidth_hz"),
                        .peak_db = field_of<double>(event, "peak_db"),
                        .open = open};
    const std::lock_guard lock{mutex_};
    ++edition_;
    if (open) {
        if (open_.size() < most_open) open_[signal.id] = signal;
        return;
    }
    open_.erase(signal.id);
    if (ended_.size() == most_ended) ended_.pop_front();
    ended_.push_back(signal);
}

std::uint64_t SignalBook::edition() const {
    const std::lock_guard lock{mutex_};
    return edition_;
}

std::vector<Signal> SignalBook::signals() const {
    const std::lock_guard lock{mutex_};
    std::vector<Signal> all{ended_.begin(), ended_.end()};
    for (const auto& entry : open_) all.push_back(entry.second);
    return all;
}

}  // namespace spectrad::web
