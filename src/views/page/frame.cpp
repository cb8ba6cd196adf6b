#include "views/page/frame.h"

#include <algorithm>

#include "core/maxima.h"

namespace spectrad::web {
namespace {

constexpr std::size_t block_bins = 32;

}  // namespace

Band::Band(const Axis& axis, std::span<const float> values)
    : start_hz{axis.start_hz},
      step_hz{axis.step_hz},
      rbw_hz{axis.rbw_hz},
      unit{axis.unit},
      values_{values.begin(), values.end()} {}

void Band::merge(std::span<const float> values) noexcept { raise_to(values_, values); }

void Band::summarise() {
    blocks_.resize(values_.size() / block_bins);
    for (std::size_t i = 0; i < blocks_.size(); ++i)
        blocks_[i] = greatest_of(std::span{values_}.subspan(i * block_bins, block_bins));
}

bool Band::fits(const Axis& axis) const noexcept {
    return axis.start_hz == start_hz && axis.step_hz == step_hz && axis.bins == bins() &&
           axis.unit == unit;
}

float Band::greatest(std::size_t first, std::size_t end) const noexcept {
    const auto among = [](const std::vector<float>& all, std::size_t from, std::size_t to) {
        return greatest_of({all.data() + from, to - from});
    };
    const auto first_block = first / block_bins + 1;
    const auto end_block = std::min((end - 1) / block_bins, blocks_.size());
    if (first_block >= end_block) return among(values_, first, end);
    return std::max({among(values_, first, first_block * block_bins),
                     among(blocks_, first_block, end_block),
                     among(values_, end_block * block_bins, end)});
}

std::size_t Band::bin_of_greatest(std::size_t first, std::size_t end) const noexcept {
    while (end - first > 1) {
        const auto middle = first + (end - first) / 2;
        (greatest(first, middle) >= greatest(middle, end) ? end : first) = middle;
    }
    return first;
}

std::size_t Frame::bytes() const noexcept {
    std::size_t bins = 0;
    for (const auto& band : bands) bins += band.bins();
    return bins * sizeof(float);
}

}  // namespace spectrad::web
