#include "views/page/recent.h"

#include <algorithm>

#include "views/page/level_codes.h"

namespace spectrad::web {

void RecentRow::encode(std::span<const float> levels) {
    const auto cells = layout->bins();
    codes.resize(levels.size());
    for (std::size_t i = 0; i < layout->traces.size(); ++i) {
        const auto part = levels.subspan(i * cells, cells);
        const auto [least, most] = extremes_of(part);
        scales[i] = {most, std::max((most - least) / 255, 1e-4F)};
        to_codes(part, most, scales[i].step_db, &codes[i * cells]);
    }
}

history::Row RecentRow::decoded() const {
    history::Row row{.layout = layout, .time = time, .observed_s = observed_s};
    const auto cells = layout->bins();
    for (std::size_t i = 0; i < layout->traces.size(); ++i) {
        const auto trace = layout->traces[i];
        const bool only_peaks = trace == Trace::mean && (spectra > 1 || !has_every_bin);
        auto& plane = only_peaks ? row.planes.back() : row.planes[static_cast<std::size_t>(trace)];
        plane.resize(cells);
        for (std::size_t cell = 0; cell < cells; ++cell)
            plane[cell] =
                scales[i].top_db - scales[i].step_db * static_cast<float>(codes[i * cells + cell]);
    }
    return row;
}

void Recent::set_wanted(bool wanted) {
    wanted_ = wanted;
    const std::lock_guard lock{mutex_};
    file_arrivals();
}

void Recent::add(RecentRow row) {
    auto shared = std::make_shared<const RecentRow>(std::move(row));
    {
        const std::lock_guard lock{arrivals_mutex_};
        arrived_rows_.push_back(std::move(shared));
    }
    file_unless_busy();
}

void Recent::add(history::Entry entry) {
    if (!is_wanted()) return;
    auto shared = std::make_shared<const history::Entry>(std::move(entry));
    {
        const std::lock_guard lock{arrivals_mutex_};
        arrived_entries_.push_back(std::move(shared));
    }
    file_unless_busy();
}

void Recent::file_unless_busy() {
    if (const std::unique_lock lock{mutex_, std::try_to_lock}) file_arrivals();
}

void Recent::file_arrivals() {
    Rows rows;
    Entries entries;
    {
        const std::lock_guard lock{arrivals_mutex_};
        rows.swap(arrived_rows_);
        entries.swap(arrived_entries_);
    }
    if (!is_wanted()) {
        for (auto& ring : rings_) ring = {};
        signals_.clear();
        others_.clear();
        return;
    }
    for (auto& row : rows) {
        // Time has gone back, as when a recording is played again.
        for (auto& ring : rings_) {
            const bool compares = row->tier == RecentRow::Tier::fine;
            while (compares && !ring.rows.empty() &&
                   ring.rows.back()->time.from_ns >= row->time.from_ns) {
                ring.bytes -= ring.rows.back()->bytes();
                ring.rows.pop_back();
            }
        }
        const auto tier = static_cast<std::size_t>(row->tier);
        auto& ring = rings_[tier];
        ring.rows.push_back(std::move(row));
        ring.bytes += ring.rows.back()->bytes();
        for (; ring.bytes > budgets[tier]; ring.rows.pop_front())
            ring.bytes -= ring.rows.front()->bytes();
    }
    for (auto& entry : entries) {
        const bool is_signal = entry->kind == "signal";
        auto& list = is_signal ? signals_ : others_;
        list.push_back(std::move(entry));
        if (list.size() > (is_signal ? most_signals : most_other_entries)) list.pop_front();
    }
}

Recent::Rows Recent::rows() {
    const std::lock_guard lock{mutex_};
    file_arrivals();
    const auto& [fine, coarse] = rings_;
    Rows rows;
    for (const auto& row : coarse.rows)
        if (fine.rows.empty() || row->time.from_ns < fine.rows.front()->time.from_ns)
            rows.push_back(row);
    const auto reached_ns = rows.empty() ? INT64_MIN : rows.back()->time.to_ns;
    for (const auto& row : fine.rows)
        if (row->time.to_ns > reached_ns) rows.push_back(row);
    return rows;
}

Recent::Entries Recent::entries(std::size_t most) {
    const std::lock_guard lock{mutex_};
    file_arrivals();
    Entries entries;
    for (const auto* list : {&signals_, &others_})
        for (auto i = list->size() - std::min(most, list->size()); i < list->size(); ++i)
            entries.push_back((*list)[i]);
    return entries;
}

}  // namespace spectrad::web
