#include "views/curve.h"

#include <algorithm>

#include "core/maxima.h"

namespace spectrad {
namespace {

constexpr std::size_t block_bins = 32;

}  // namespace

void Curve::merge(std::span<const float> levels) noexcept { raise_to(levels_, levels); }

void Curve::summarise() { blocks_ = greatest_of_runs(levels_, block_bins); }

Curve Curve::halved() const { return {grid_.coarser(2), greatest_of_runs(levels_, 2)}; }

float Curve::greatest(std::size_t first, std::size_t end) const noexcept {
    const auto among = [](const std::vector<float>& all, std::size_t from, std::size_t to) {
        return greatest_of({all.data() + from, to - from});
    };
    const auto first_block = first / block_bins + 1;
    const auto end_block = std::min((end - 1) / block_bins, blocks_.size());
    if (first_block >= end_block) return among(levels_, first, end);
    return std::max({among(levels_, first, first_block * block_bins),
                     among(blocks_, first_block, end_block),
                     among(levels_, end_block * block_bins, end)});
}

std::size_t Curve::bin_of_greatest(std::size_t first, std::size_t end) const noexcept {
    while (end - first > 1) {
        const auto middle = first + (end - first) / 2;
        (greatest(first, middle) >= greatest(middle, end) ? end : first) = middle;
    }
    return first;
}

std::size_t bytes_of(std::span<const Curve> curves) noexcept {
    std::size_t sum = 0;
    for (const auto& curve : curves) sum += sizeof curve + curve.levels().size_bytes();
    return sum;
}

}  // namespace spectrad
