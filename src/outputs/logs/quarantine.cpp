#include "outputs/logs/quarantine.h"

#include <algorithm>

namespace spectrad::logs {

void Quarantine::push(Record record, bool unchecked) {
    if (!unchecked && held_.empty()) return writer_->push(std::move(record), extra_bytes_);
    bytes_ += record.memory_bytes();
    held_.push_back({std::move(record), unchecked});
    extra_bytes_ = std::max(extra_bytes_, std::min(bytes_, most_bytes_));
    while (!held_.empty() &&
           (!held_.front().unchecked || (held_.size() > 1 && bytes_ > most_bytes_)))
        write_oldest();
}

void Quarantine::release() {
    while (!held_.empty()) write_oldest();
}

void Quarantine::reject() {
    writer_->count_dropped(std::erase_if(held_, [](const Held& held) { return held.unchecked; }));
    release();
    bytes_ = 0;
}

void Quarantine::write_oldest() {
    bytes_ -= held_.front().record.memory_bytes();
    writer_->push(std::move(held_.front().record), extra_bytes_);
    held_.pop_front();
}

}  // namespace spectrad::logs
