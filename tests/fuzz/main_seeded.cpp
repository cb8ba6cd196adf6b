// Tries a target on its seeds, on each of them cut short, and on a fixed series of mutations.

#include <fmt/core.h>

#include <array>
#include <random>

#include "core/errors.h"
#include "core/text.h"
#include "target.h"

namespace {

using namespace spectrad;
using namespace std::string_view_literals;

constexpr int mutations = 4000;
constexpr std::size_t cuts_per_seed = 100;

/// Values at the edges of binary and decimal fields.
constexpr std::array edges{"\0\0\0\0"sv,
                           "\xff\xff\xff\xff"sv,
                           "\xff\xff\xff\x7f"sv,
                           "\x01\0"sv,
                           "\xff\xff\xff\xff\xff\xff\xff\xff"sv,
                           "-"sv,
                           "0"sv,
                           "e308"sv,
                           "4294967296"sv,
                           "18446744073709551615"sv};

class Mutator {
public:
    explicit Mutator(const std::vector<std::string>& seeds) : seeds_{seeds} {}

    std::string next() {
        auto input = seeds_[below(seeds_.size())];
        for (auto edits = 1 + below(3); edits > 0; --edits) edit(input);
        return input;
    }

private:
    // The standard's distributions differ between libraries; the generator does not.
    std::size_t below(std::size_t limit) { return random_() % limit; }

    void edit(std::string& input) {
        const auto at = below(input.size() + 1);
        const auto length = 1 + below(16);
        const auto edge = edges.at(below(edges.size()));
        const auto& other = seeds_[below(seeds_.size())];
        switch (below(6)) {
            case 0: input.replace(at, 1, 1, static_cast<char>(below(256))); break;
            case 1: input.replace(at, 1, 1, static_cast<char>('0' + below(10))); break;
            case 2: input.replace(at, edge.size(), edge); break;
            case 3: input.insert(at, edge); break;
            case 4: input.erase(at, length); break;
            default: input.insert(at, other, below(other.size() + 1), length);
        }
    }

    const std::vector<std::string>& seeds_;
    std::mt19937 random_{1};
};

bool accepts(const std::string& input) {
    // A copy of the exact size, so that AddressSanitizer sees a read of one byte too many.
    const std::vector<char> exact{input.begin(), input.end()};
    try {
        return fuzz::run({exact.data(), exact.size()});
    } catch (const InputError&) {
        return false;
    } catch (const std::exception& error) {
        throw std::runtime_error{fmt::format("{}, with: {}", error.what(), printable(input))};
    }
}

void try_all() {
    const auto seeds = fuzz::seeds();
    fuzz::require(!seeds.empty(), "there are seeds");
    for (const auto& seed : seeds) {
        if (!accepts(seed)) throw std::runtime_error{"a seed was refused: " + printable(seed)};
        const auto step = seed.size() / cuts_per_seed + 1;
        for (std::size_t size = 0; size < seed.size(); size += step) accepts(seed.substr(0, size));
    }
    Mutator mutator{seeds};
    int accepted = 0;
    for (int count = 0; count < mutations; ++count) accepted += accepts(mutator.next()) ? 1 : 0;
    fmt::print("{} seeds; {} of {} mutations accepted\n", seeds.size(), accepted, mutations);
    fuzz::require(accepted > 0 && accepted < mutations, "mutations reach both outcomes");
}

}  // namespace

int main() {
    try {
        try_all();
        return 0;
    } catch (const std::exception& error) {
        fmt::print("{}\n", error.what());
        return 1;
    }
}
