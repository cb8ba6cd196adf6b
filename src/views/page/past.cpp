#include "views/page/past.h"

#include <algorithm>
#include <stdexcept>

#include "formats/history/reader.h"

namespace spectrad::web {
namespace {

constexpr std::size_t most_signals_drawn = 300, most_others_drawn = 150;

/// The history, until it fails.
class Archive {
public:
    Archive(const Past& past, std::string& problem) : problem_{problem} {
        try {
            if (past.history) reader_.emplace(*past.history);
        } catch (const std::runtime_error& error) {
            problem_ = error.what();
        }
    }

    void read(const std::function<void(history::Reader&)>& step) {
        try {
            if (reader_) step(*reader_);
        } catch (const std::runtime_error& error) {
            problem_ = error.what();
            reader_.reset();
        }
    }

private:
    std::string& problem_;
    std::optional<history::Reader> reader_;
};

/// Adds the newest `most`, of which those in memory know best how they ended.
void find_entries(const Past& past, Archive& archive, const history::EntryFilter& filter,
                  std::size_t most, const std::stop_token& stop, Recollection& found) {
    auto entries = past.recent->entries();
    const auto in_memory = entries.size();
    const auto is_in_memory = [&](const history::Entry& entry) {
        return std::ranges::any_of(std::span{entries}.first(in_memory), [&](const auto& other) {
            return other->time.from_ns == entry.time.from_ns && other->band == entry.band &&
                   other->kind == entry.kind && other->name == entry.name;
        });
    };
    archive.read([&](history::Reader& reader) {
        // The reader would not come back, to be stopped, for as long as nothing passed the filter.
        const history::EntryFilter indexed{filter.time, filter.kinds};
        reader.entries(indexed, history::Reader::Order::newest_first, [&](const auto& entry) {
            if (filter.admits(entry) && !is_in_memory(entry))
                entries.push_back(std::make_shared<const history::Entry>(entry));
            return entries.size() - in_memory <= most && !stop.stop_requested();
        });
    });
    std::vector<const history::Entry*> chosen;
    for (const auto& entry : entries)
        if (filter.admits(*entry)) chosen.push_back(entry.get());
    std::ranges::sort(chosen, std::greater{},
                      [](const auto* entry) { return entry->time.from_ns; });
    found.has_more = found.has_more || chosen.size() > most;
    for (const auto* entry : std::span{chosen}.first(std::min(most, chosen.size())))
        found.entries.push_back(*entry);
}

/// From when on memory serves better than the history. Its rows are briefer, but it has true means
/// only of single spectra, and not always every bin.
std::int64_t memory_is_better_from(const Recent::Rows& rows, const Picture::Order& order) {
    if (order.line_s >= 1 || order.band) return INT64_MAX;
    const bool needs_every_bin = order.reference || order.window.from_hz != Window{}.from_hz;
    auto from_ns = INT64_MAX;
    for (auto i = rows.size(); i-- > 0 && rows[i]->tier == RecentRow::Tier::fine;) {
        if (needs_every_bin && !rows[i]->has_every_bin) break;
        from_ns = rows[i]->time.from_ns;
    }
    return from_ns;
}

/// Each of `spans` that meets `drawn` keeps only what comes after that.
void take_away(const history::TimeSpan& drawn, std::span<history::TimeSpan> spans) {
    // Memory and the history round a row's end differently.
    constexpr std::int64_t slack_ns = 1'000'000;
    for (auto& span : spans) {
        if (!span.overlaps(drawn)) continue;
        const auto shared_to_ns = std::min(span.to_ns, drawn.to_ns);
        if (drawn.from_ns > span.from_ns && shared_to_ns - drawn.from_ns < slack_ns) continue;
        span.from_ns = span.to_ns - shared_to_ns <= slack_ns ? span.to_ns : shared_to_ns;
    }
}

}  // namespace

Recollection draw_past(const Past& past, Picture& picture, const std::stop_token& stop) {
    const auto& order = picture.order();
    Recollection found;
    Archive archive{past, found.problem};
    const auto rows = past.recent->rows();

    // What the history leaves of each. It may have begun later than memory, or have holes.
    std::vector<history::TimeSpan> left;
    left.reserve(rows.size());
    for (const auto& kept : rows) left.push_back(kept->time);
    archive.read([&](history::Reader& reader) {
        found.extent = reader.extent();
        auto time = order.time;
        time.to_ns = std::min(time.to_ns, memory_is_better_from(rows, order));
        if (time.from_ns >= time.to_ns) return;
        reader.rows(time, order.line_s, [&](const history::Row& row) {
            take_away(row.time, left);
            return picture.add(row) && !stop.stop_requested();
        });
    });
    for (std::size_t i = 0; i < rows.size(); ++i) {
        found.extent = found.extent.value_or(rows[i]->time).spanning(rows[i]->time);
        if (left[i].from_ns == left[i].to_ns || !left[i].overlaps(order.time)) continue;
        auto row = rows[i]->decoded();
        row.time = left[i];
        row.observed_s = std::min(row.observed_s, row.time.seconds());
        if (stop.stop_requested() || !picture.add(row)) break;
    }
    if (order.time.from_ns >= order.time.to_ns) return found;

    find_entries(past, archive, {order.time, {"signal"}}, most_signals_drawn, stop, found);
    find_entries(past, archive, {order.time, {"alarm", "clip", "floor_changed"}}, most_others_drawn,
                 stop, found);
    return found;
}

Recollection list_past(const Past& past, const history::EntryFilter& filter, std::size_t most,
                       const std::stop_token& stop) {
    Recollection found;
    Archive archive{past, found.problem};
    find_entries(past, archive, filter, most, stop, found);
    return found;
}

}  // namespace spectrad::web
