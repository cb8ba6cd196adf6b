#include "observers/detection/burst.h"

#include <algorithm>

namespace spectrad::detection {

double Burst::add(double power, double length_s) {
    parts_[count_++] = {power, length_s};
    if (count_ <= 2 * edge_ + 2) return 0;
    Part* const middle = &parts_[edge_ + 1];
    const double full_s = middle->length_s;
    std::copy(middle + 1, parts_.data() + count_--, middle);
    ++spectra_;
    return full_s;
}

double Burst::strongest(std::size_t first, std::size_t end) const {
    double power = 0;
    for (auto at = first; at < end; ++at) power = std::max(power, parts_[at].power);
    return power;
}

double Burst::recent_power() const {
    return strongest(count_ - std::min(count_, edge_ + 1), count_);
}

double Burst::pending_s() const {
    double sum_s = 0;
    for (std::size_t at = 0; at < count_; ++at) sum_s += parts_[at].length_s;
    return sum_s;
}

double Burst::end(double after) {
    // Each end has its own level, since one transmitter may answer another at once.
    const double head = strongest(0, std::min(count_, edge_ + 1)), tail = recent_power();
    double sum_s = 0;
    const auto count = [&](double power, double full, const Part& like) {
        const double share = full > 0 ? std::clamp(power / full, 0.0, 1.0) : 0;
        spectra_ += share;
        sum_s += share * like.length_s;
    };
    count(before_, head, parts_[0]);
    for (std::size_t at = 0; at < count_; ++at) {
        const bool rises = at < edge_, falls = at + edge_ >= count_;
        const double full = std::max(rises ? head : 0, falls ? tail : 0);
        if (full > 0)
            count(parts_[at].power, full, parts_[at]);
        else
            count(1, 1, parts_[at]);
    }
    count(after, tail, parts_[count_ - 1]);
    count_ = 0;
    return sum_s;
}

}  // namespace spectrad::detection
