#pragma once

#include <algorithm>
#include <span>

namespace spectrad::detection {

/// The bins from `begin` up to, but without, `end`.
struct Bins {
    int begin = 0, end = 0;

    int size() const { return end - begin; }
    bool empty() const { return end <= begin; }
    int middle() const { return begin + size() / 2; }
    bool has(int bin) const { return bin >= begin && bin < end; }
    bool overlaps(Bins other) const { return !within(other).empty(); }

    Bins moved(int by) const { return {begin + by, end + by}; }
    Bins widened(int by) const { return {begin - by, end + by}; }
    Bins within(Bins other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    /// Both, and what lies between.
    Bins joined(Bins other) const {
        if (empty()) return other;
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }
};

/// Part of a spectrum, indexed by the bins of the whole.
struct Excerpt {
    Bins bins;
    float* db = nullptr;

    float& operator[](int bin) const { return db[bin - bins.begin]; }
    std::span<float> part(Bins wanted) const {
        return {&(*this)[wanted.begin], static_cast<std::size_t>(wanted.size())};
    }
};

}  // namespace spectrad::detection
