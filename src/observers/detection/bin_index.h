#pragma once

#include <cstdint>
#include <vector>

#include "observers/detection/bins.h"

namespace spectrad::detection {

/// Finds which of many numbered stretches lie near some bins, without looking at the others.
/// Stretches may reach beyond the band's ends.
class BinIndex {
public:
    explicit BinIndex(int bins) : bins_{bins}, newest_(cell_of(bins) + 1, none) {}

    /// A number may be added again, with other bins.
    void add(Bins bins, std::size_t number) {
        for (auto cell = cell_of(bins.begin); cell <= cell_of(bins.end - 1); ++cell) {
            links_.push_back({number, cell, newest_[cell]});
            newest_[cell] = static_cast<std::uint32_t>(links_.size() - 1);
        }
    }

    void clear() {
        for (const auto& link : links_) newest_[link.cell] = none;
        links_.clear();
    }

    /// All that overlap any of `places`, and some that only come close, in ascending order. Valid
    /// until the next call.
    std::span<const std::size_t> near(std::initializer_list<Bins> places) {
        found_.clear();
        for (const auto bins : places)
            for (auto cell = cell_of(bins.begin); cell <= cell_of(bins.end - 1); ++cell)
                for (auto at = newest_[cell]; at != none; at = links_[at].older)
                    found_.push_back(links_[at].number);
        std::ranges::sort(found_);
        return {found_.begin(), std::unique(found_.begin(), found_.end())};
    }

private:
    static constexpr int cell_bins = 32;
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Link {
        std::size_t number;
        std::uint32_t cell, older;
    };

    /// The first cell has all that is below the band, and the last all that is above.
    std::uint32_t cell_of(int bin) const {
        return static_cast<std::uint32_t>(bin < 0       ? 0
                                          : bin < bins_ ? bin / cell_bins + 1
                                                        : bins_ / cell_bins + 2);
    }

    int bins_;
    std::vector<std::uint32_t> newest_;  ///< For each cell, the last of its links.
    std::vector<Link> links_;
    std::vector<std::size_t> found_;
};

}  // namespace spectrad::detection
