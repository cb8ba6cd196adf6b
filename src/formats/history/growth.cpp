#include "formats/history/growth.h"

#include <cmath>
#include <list>
#include <numbers>

#include "core/log.h"
#include "core/maxima.h"

namespace spectrad::history {
namespace {

constexpr TimeSpan no_time{INT64_MAX, INT64_MIN};

std::vector<float>& plane_of(Row& row, Trace trace) {
    return row.planes[static_cast<std::size_t>(trace)];
}

/// Rows of one layout, on their way to becoming one.
class RowSum {
public:
    explicit RowSum(const Row& first) : sum_{first} {}

    const Row& row() const { return sum_; }

    void add(const Row& row) {
        const auto& [means, highs, lows, peaks] = row.planes;
        if (!means.empty()) {
            if (energies_.empty()) add_energy(sum_);
            add_energy(row);
            if (sum_.planes.back().empty()) sum_.planes.back() = plane_of(sum_, Trace::mean);
            raise_to(sum_.planes.back(), peaks.empty() ? means : peaks);
        }
        raise_to(plane_of(sum_, Trace::max), highs);
        lower_to(plane_of(sum_, Trace::min), lows);
        sum_.time = sum_.time.spanning(row.time);
        sum_.observed_s += row.observed_s;
        sum_.frames += row.frames;
        sum_.recorded += row.recorded;
    }

    const Row& finish() {
        auto& means = plane_of(sum_, Trace::mean);
        for (std::size_t bin = 0; bin < energies_.size(); ++bin)
            means[bin] = static_cast<float>(
                std::log(energies_[bin] / static_cast<double>(sum_.frames)) / per_db);
        energies_ = std::vector<double>{};
        return sum_;
    }

private:
    static constexpr double per_db = std::numbers::ln10 / 10;

    void add_energy(const Row& row) {
        const auto& means = row.planes.front();
        energies_.resize(means.size());
        for (std::size_t bin = 0; bin < means.size(); ++bin)
            energies_[bin] += static_cast<double>(row.frames) * std::exp(per_db * means[bin]);
    }

    Row sum_;
    std::vector<double> energies_;
};

/// The block above `children`, but for its rows.
Block parent_of(std::span<const Block> children) {
    Block parent{children.front().level + 1, children.front().first, children.back().last, no_time};
    for (const auto& child : children) {
        parent.time = parent.time.spanning(child.time);
        parent.pitch_ns = std::max(parent.pitch_ns, child.pitch_ns);
        parent.rows += child.rows;
        parent.bins = std::max(parent.bins, child.bins);
        parent.whole = parent.whole && child.whole;
    }
    parent.pitch_ns = std::min(parent.pitch_ns, INT64_MAX / 64) * joined_at_each_level;
    return parent;
}

/// A radio that is retuned all the time has rows that cannot be joined.
std::int64_t most_rows_of(std::int64_t bins) { return 8 * usual_rows(bins); }

/// Each row counts by its own width, so that a few wide ones push out no narrow ones.
bool overfill_a_block(const std::list<RowSum>& sums) {
    double share = 0;
    for (const auto& sum : sums) {
        const auto bins = static_cast<std::int64_t>(sum.row().layout->bins());
        share += 1 / static_cast<double>(most_rows_of(bins));
    }
    return share > 1 + 1e-9;
}

bool is_due(const Block& parent) {
    // The last row may be a brief sweep, which ends long before its pitch does.
    const double pitches =
        static_cast<double>(usual_rows(parent.bins)) - 0.99 / joined_at_each_level;
    return parent.time.seconds() * 1e9 >= pitches * static_cast<double>(parent.pitch_ns) ||
           parent.rows >= joined_at_each_level * most_rows_of(parent.bins);
}

std::list<RowSum> joined_rows(BlockTables& tables, std::span<const Block> children,
                              std::int64_t pitch_ns) {
    // Half a child short, so that jitter decides nothing.
    const double reach_s = static_cast<double>(pitch_ns) / 1e9 * (1 - 0.5 / joined_at_each_level);
    std::list<RowSum> sums;
    const auto join = [&](const Row& row) {
        const auto latest = std::find_if(sums.rbegin(), sums.rend(), [&](const RowSum& sum) {
            return sum.row().layout == row.layout;
        });
        if (latest != sums.rend()) {
            const TimeSpan since{latest->row().time.from_ns, row.time.from_ns};
            if (since.from_ns <= since.to_ns && since.seconds() < reach_s)
                return latest->add(row), true;
            latest->finish();
        }
        return sums.emplace_back(row), true;
    };
    Unpacker unpacker;
    for (const auto& child : children) {
        try {
            unpacker.unpack(tables.content_of(child).value_or(Packed{}), child.level, {}, join);
        } catch (const Damaged&) {
            // Months of sound blocks are worth more than this one.
            log::error("a history's spectra {} are damaged, and get no coarser copy",
                       text_of(child.time));
        }
    }
    return sums;
}

void add_parent(BlockTables& tables, Block parent, std::span<const Block> children) {
    auto sums = joined_rows(tables, children, parent.pitch_ns);
    for (; overfill_a_block(sums); parent.whole = false)
        sums.erase(std::ranges::min_element(
            sums, {}, [](const RowSum& sum) { return sum.row().observed_s; }));
    std::vector<const Row*> rows;
    for (auto& sum : sums) rows.push_back(&sum.finish());
    tables.add(parent, rows);
}

/// False if none was due.
bool add_parents(BlockTables& tables, int level) {
    const auto orphans = tables.orphans(level);
    auto first = orphans.begin();
    for (auto end = first; end != orphans.end();) {
        const std::span children{first, ++end};
        const auto parent = parent_of(children);
        if (!is_due(parent)) continue;
        add_parent(tables, parent, children);
        first = end;
    }
    return first != orphans.begin();
}

}  // namespace

void join_early(BlockTables& tables, std::span<const Block> orphans) {
    add_parent(tables, parent_of(orphans), orphans);
}

void grow(BlockTables& tables, std::span<const Row* const> rows) {
    while (!rows.empty()) {
        Block block{.time = no_time};
        std::int64_t count = 0;
        for (const auto* row : rows) {
            const auto usual = usual_rows(static_cast<std::int64_t>(row->layout->bins()));
            if (count >= 2 * usual) break;
            ++count;
            block.time = block.time.spanning(row->time);
            const double pitch_s = std::max(row->layout->period_s, row->time.seconds());
            block.pitch_ns = std::max<std::int64_t>(block.pitch_ns, std::llround(pitch_s * 1e9));
        }
        tables.add(block, rows.first(static_cast<std::size_t>(count)));
        rows = rows.subspan(static_cast<std::size_t>(count));
    }
    for (int level = 0; level < highest_level && add_parents(tables, level);) ++level;
}

}  // namespace spectrad::history
