#include "engine/cpu/shape.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace spectrad::cpu {
namespace {

/// Half of the smallest L1 data cache in view. Tables and totals stream through the rest.
constexpr std::size_t chunk_floats = 4096;

/// Keeps the legs of the first pass out of each other's cache sets.
constexpr std::size_t block_gap_floats = 80;

/// Padded rows cut the first pass into short loops, which a kernel's own cost does not show.
constexpr double padded_row_penalty = 1.3;

/// Whole rows take more twiddles, and beyond this size fetching those costs more than they save.
constexpr std::uint32_t largest_size_in_whole_rows = 16'384;

/// Per pair of vectors. Legs that lie far apart may share a set of the L1 cache, and 16 overfill
/// it.
double cost_per_leg(const Kernel& kernel, std::size_t leg_bytes) {
    const bool is_crowded = kernel.radix >= 16 && leg_bytes >= 4096;
    return (is_crowded ? 1.5 : 1.0) * kernel.cost / kernel.radix;
}

/// Finds the cheapest middle passes for a number of rows. Costs are per pair of vectors.
class MiddlePlanner {
public:
    struct Choice {
        double cost;
        std::vector<std::uint32_t> radices;
    };

    explicit MiddlePlanner(const KernelSet& set) : set_{set} {}

    const Choice& cheapest(std::uint32_t rows) {
        if (const auto known = known_.find(rows); known != known_.end()) return known->second;
        Choice best{HUGE_VAL, {}};
        for (const Kernel& kernel : set_.kernels) {
            if (kernel.role != Role::middle || rows % kernel.radix != 0) continue;
            const Choice& rest = cheapest(rows / kernel.radix);
            const auto leg_bytes = sizeof(float) * 2 * set_.lanes * (rows / kernel.radix);
            const double cost = rest.cost + cost_per_leg(kernel, leg_bytes);
            if (cost >= best.cost) continue;
            best = {cost, rest.radices};
            best.radices.push_back(kernel.radix);
        }
        return known_[rows] = best;
    }

private:
    const KernelSet& set_;
    std::map<std::uint32_t, Choice> known_{{1, {0, {}}}};
};

/// Odd radices come first, where long loops share their twiddles. Of the others the smaller come
/// first, where the legs are far apart and compete for one cache set.
std::vector<std::uint32_t> in_order(std::vector<std::uint32_t> radices) {
    std::sort(radices.begin(), radices.end(), [](auto a, auto b) {
        return a % 2 != b % 2 ? a % 2 == 1 : a % 2 == 1 ? a > b : a < b;
    });
    return radices;
}

/// The most rows that fit, among whole blocks and equal groups of the blocks of one parent.
std::uint32_t choose_chunk_rows(const Shape& shape) {
    auto radices = shape.middle_radices;
    radices.insert(radices.begin(), shape.first->radix);
    auto rows = shape.rows();
    for (const auto radix : radices) {
        for (std::uint32_t groups = 1; groups <= radix; ++groups)
            if (radix % groups == 0 && rows / groups <= chunk_floats / shape.row_floats())
                return rows / groups;
        rows /= radix;
    }
    return rows;
}

}  // namespace

std::size_t Shape::first_block_floats() const {
    const auto block_rows = rows() / first->radix;
    return std::size_t{block_rows} * row_floats() +
           (block_rows >= chunk_rows ? block_gap_floats : 0);
}

std::size_t Shape::window_floats() const {
    return std::size_t{rows()} / first->radix * row_pairs() * first->weighted_count * lanes();
}

std::size_t Shape::twiddle_floats() const {
    std::size_t floats = 0, blocks = first->radix;
    for (const auto radix : middle_radices) floats += 2 * (blocks *= radix);
    const std::size_t per_group =
        last->whole_row ? last->whole_row->table_floats : last->weighted_count * 2 * lanes();
    return floats + rows() / chunk_rows * (chunk_groups() * per_group + lanes());
}

std::size_t Shape::work_floats() const {
    // The last group of rows may be short, and its spare lanes read on.
    return first_block_floats() * first->radix + std::size_t{group_rows()} * row_floats();
}

std::size_t Shape::plane_floats() const {
    const auto even_radix = last->radix + last->radix % 2;
    return std::size_t{rows()} / chunk_rows * chunk_groups() * even_radix * group_rows();
}

const Kernel* find_kernel(const KernelSet& set, Role role, std::uint32_t radix) {
    for (const Kernel& kernel : set.kernels)
        if (kernel.role == role && kernel.radix == radix) return &kernel;
    return nullptr;
}

Shape choose_shape(const KernelSet& set, std::uint32_t size, SampleFormat format, Role ending) {
    MiddlePlanner planner{set};
    Shape best{};
    double least = HUGE_VAL;
    for (const Kernel& last : set.kernels) {
        if (last.role != ending || size % last.radix != 0) continue;
        if (last.whole_row && size > largest_size_in_whole_rows) continue;
        for (const Kernel& first : set.kernels) {
            Shape shape{&set, size, &first, {}, &last, size / last.radix};
            if (first.role != static_cast<Role>(format) || shape.rows() % first.radix != 0)
                continue;
            const auto& middle = planner.cheapest(shape.rows() / first.radix);
            if (middle.cost == HUGE_VAL) continue;
            shape.middle_radices = in_order(middle.radices);
            shape.chunk_rows = choose_chunk_rows(shape);
            const double per_pair =
                middle.cost + cost_per_leg(first, size / first.radix * bytes_per_sample(format));
            const auto groups = shape.rows() / shape.chunk_rows * shape.chunk_groups();
            double cost = per_pair * shape.rows() * shape.row_pairs() +
                          static_cast<double>(last.cost) * groups;
            if (last.radix % set.lanes != 0) cost *= padded_row_penalty;
            if (cost >= least) continue;
            least = cost;
            best = shape;
        }
    }
    if (!best.set) throw std::logic_error{"no kernels make up this FFT size"};
    return best;
}

}  // namespace spectrad::cpu
