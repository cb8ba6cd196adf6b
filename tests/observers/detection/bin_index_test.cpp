#include "observers/detection/bin_index.h"

#include <random>

#include "support/catch.h"

namespace spectrad::detection {

TEST_CASE("an index finds all that overlaps, in order, beyond the band's ends too", "[tracking]") {
    std::mt19937 random{1};
    const int bins = GENERATE(16, 1000, 1024);
    const auto any = [&] {
        const int begin = static_cast<int>(random() % 3000) * bins / 1000 - bins;
        return Bins{begin, begin + 1 + static_cast<int>(random() % 100)};
    };
    BinIndex index{bins};
    for (int round = 0; round < 20; ++round) {
        index.clear();
        std::vector<Bins> all;
        while (all.size() < 50) {
            all.push_back(any());
            index.add(all.back(), all.size() - 1);
        }
        const auto one = any(), other = any();
        const auto found = index.near({one, other});
        REQUIRE(std::ranges::adjacent_find(found, std::greater_equal{}) == found.end());
        for (std::size_t i = 0; i < all.size(); ++i)
            if (all[i].overlaps(one) || all[i].overlaps(other))
                REQUIRE(std::ranges::count(found, i) == 1);
    }
}

TEST_CASE("of 4,000 signals, only the neighbours are looked at", "[tracking]") {
    BinIndex index{64'000};
    for (int i = 0; i < 4000; ++i) index.add({16 * i, 16 * i + 3}, i);
    std::size_t looks = 0;
    for (int i = 0; i < 4000; ++i)
        looks += index.near({Bins{16 * i, 16 * i + 3}.widened(4)}).size();
    CHECK(looks <= 12'000);
}

}  // namespace spectrad::detection
