#include "sinks/logs/combiner.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace spectrad::logs {
namespace {

void add_energy(const Row& row, std::vector<double>& energy) {
    constexpr double per_db = std::numbers::ln10 / 10;
    const auto frames = static_cast<double>(row.frames);
    energy.resize(row.db.size());
    for (std::size_t i = 0; i < energy.size(); ++i)
        energy[i] += frames * std::exp(per_db * row.db[i]);
}

void hold_extreme(Trace trace, const Row& row, Row& held) {
    for (std::size_t i = 0; i < row.db.size(); ++i)
        held.db[i] =
            trace == Trace::max ? std::max(held.db[i], row.db[i]) : std::min(held.db[i], row.db[i]);
}

}  // namespace

void copy_rows(const Spectra& spectra, Trace trace, Rows& rows) {
    rows.resize(spectra.ranges.size());
    for (auto row = rows.begin(); const auto& range : spectra.ranges) {
        row->start_hz = range.axis.start_hz;
        row->step_hz = range.axis.step_hz;
        row->frames = spectra.frames;
        row->scale = {std::string{range.axis.unit}, spectra.gain};
        (row++)->db.assign(range.levels(trace).begin(), range.levels(trace).end());
    }
}

bool SweepSum::fits(const Rows& rows) const {
    return std::ranges::equal(rows, rows_, [](const Row& a, const Row& b) {
        return a.start_hz == b.start_hz && a.step_hz == b.step_hz && a.db.size() == b.db.size() &&
               a.scale == b.scale;
    });
}

void SweepSum::add(Rows& rows) {
    if (empty()) return rows_.swap(rows);
    if (trace_ == Trace::mean && energies_.empty())
        for (const auto& row : rows_) add_energy(row, energies_.emplace_back());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (trace_ == Trace::mean)
            add_energy(rows[i], energies_[i]);
        else
            hold_extreme(trace_, rows[i], rows_[i]);
        rows_[i].frames += rows[i].frames;
    }
}

Rows SweepSum::take() {
    for (std::size_t i = 0; i < energies_.size(); ++i) {
        const auto frames = static_cast<double>(rows_[i].frames);
        std::ranges::transform(energies_[i], rows_[i].db.begin(), [frames](double energy) {
            return static_cast<float>(10 * std::log10(energy / frames));
        });
    }
    energies_.clear();
    return std::exchange(rows_, {});
}

SecondCombiner::Outcome SecondCombiner::add(Stamp start, Rows& rows) {
    // A clock that goes further back is followed, and the log starts a new file.
    constexpr Stamp most_ahead = 2;
    Outcome outcome;
    if (!sum_.empty()) {
        const bool due_here = start <= open_ && open_ - start <= most_ahead;
        if (!due_here || (!sum_.fits(rows) && start == open_)) {
            outcome.closed = close();
        } else if (!sum_.fits(rows)) {
            sum_.take();
            outcome.dropped = true;
        }
    }
    if (sum_.empty()) {
        const bool used = last_ && start <= *last_ && *last_ - start < most_ahead;
        open_ = used ? *last_ + 1 : start;
    }
    sum_.add(rows);
    return outcome;
}

bool SecondCombiner::discard() { return !sum_.take().empty(); }

std::optional<Record> SecondCombiner::close() {
    if (sum_.empty()) return std::nullopt;
    last_ = open_;
    return Record{.stamp = open_, .rows = sum_.take()};
}

}  // namespace spectrad::logs
