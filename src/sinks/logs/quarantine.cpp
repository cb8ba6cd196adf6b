#include "sinks/logs/quarantine.h"

#include <algorithm>

namespace spectrad::logs {

void Quarantine::push(Record record, bool unchecked) {
    if (!unchecked && held_.empty()) return writer_->push(std::move(record), extra_bytes_);
    bytes_ += record.memory_bytes();
    held_.push_back({std::move(record), unchecked});
    extra_bytes_ = std::max(extra_bytes_, std::min(bytes_, most_bytes_));
    while (held_.size() > 1 && bytes_ > most_bytes_) {
        take_oldest();
        writer_->count_refused("the GPU's results cannot be checked, so records are being dropped");
        while (!held_.empty() && !held_.front().unchecked)
            writer_->push(take_oldest(), extra_bytes_);
    }
}

void Quarantine::release() {
    while (!held_.empty()) writer_->push(take_oldest(), extra_bytes_);
}

void Quarantine::reject() {
    writer_->count_dropped(std::erase_if(held_, [](const Held& held) { return held.unchecked; }));
    release();
    bytes_ = 0;
}

Record Quarantine::take_oldest() {
    auto record = std::move(held_.front().record);
    held_.pop_front();
    bytes_ -= record.memory_bytes();
    return record;
}

}  // namespace spectrad::logs
