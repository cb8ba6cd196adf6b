#include "formats/history/reader.h"

#include <fmt/core.h>

#include "core/text.h"
#include "formats/history/blocks.h"
#include "formats/history/schema.h"

namespace spectrad::history {
namespace {

template <class Work>
auto blaming(const std::filesystem::path& path, Work work) try {
    return work();
} catch (const InputError& error) {
    throw InputError{
        fmt::format("cannot read {} as a history: {}", printable(path.native()), error.what())};
} catch (const std::runtime_error& error) {
    throw std::runtime_error{
        fmt::format("cannot read {}: {}", printable(path.native()), error.what())};
}

/// One pass down the tree.
struct Walk {
    /// A block, with its content if the walk goes no deeper there.
    using Stop = std::pair<Block, std::optional<Packed>>;

    /// In the transaction that listed them, since ageing may take them a moment later.
    std::vector<Stop> stops_at(const Blocks& blocks) {
        std::vector<Stop> stops;
        for (const auto& block : blocks) {
            if (!block.time.overlaps(time)) continue;
            const bool will_do =
                block.whole && static_cast<double>(block.pitch_ns) <= resolution_s * 1e9;
            stops.emplace_back(block, std::nullopt);
            if (will_do || !tables.has_children(block)) stops.back().second = content_of(block);
        }
        return stops;
    }

    Packed content_of(const Block& block) {
        auto content = tables.content_of(block);
        if (!content) throw InputError{"a block of spectra is missing, or aged while it was read"};
        return std::move(*content);
    }

    /// Those under a block, or under none.
    std::vector<Stop> stops_under(const Block* block) {
        const Transaction reading{database, Transaction::Purpose::reading};
        if (!block) return stops_at(tables.roots());
        if (const auto children = tables.children_of(*block); !children.empty())
            return stops_at(children);
        return {{*block, content_of(*block)}};
    }

    Database& database;
    const TimeSpan time;
    const double resolution_s;
    BlockTables tables{database};
};

/// Reads entries a page at a time, so that the writer is never held up for long.
class EntryPages {
public:
    /// Of those that begin within `starts`. In `condition`, ?3 is `from_ns`.
    EntryPages(Database& database, std::string_view index, std::string_view condition,
               TimeSpan starts, std::int64_t from_ns, bool newest_first)
        : select_{database.prepare(fmt::format(
              "SELECT events.id, kind, time_ns, end_ns, heard_until_ns, start_hz, stop_hz, "
              "level_db, unit, name, intermittent "
              "FROM events INDEXED BY {0} LEFT JOIN runs ON runs.id = events.run "
              "WHERE {1} AND time_ns BETWEEN ?1 AND ?2 AND (time_ns <> ?{2} OR events.id {3} ?4) "
              "ORDER BY time_ns {4}, events.id {4} LIMIT 256",
              index, condition, newest_first ? 2 : 1, newest_first ? '<' : '>',
              newest_first ? "DESC" : "ASC"))},
          starts_{starts},
          from_ns_{from_ns},
          last_id_{newest_first ? INT64_MAX : 0},
          newest_first_{newest_first} {}

    /// Null after the last.
    const Entry* front() {
        if (page_.empty() && !ended_) read();
        return page_.empty() ? nullptr : &page_.front();
    }
    void pop() { page_.pop_front(); }

private:
    void read() {
        select_.with(starts_.from_ns, starts_.to_ns, from_ns_, last_id_);
        while (select_.next()) {
            const bool open = select_.is_null(3);
            const auto start_ns = select_.integer(2);
            auto& entry = page_.emplace_back(
                Entry{select_.text(1),
                      {start_ns, std::max(start_ns, select_.integer(open ? 4 : 3))},
                      open});
            if (!select_.is_null(5)) entry.band = {select_.real(5), select_.real(6)};
            if (!select_.is_null(7)) entry.level_db = select_.real(7);
            entry.unit = select_.text(8);
            entry.name = select_.text(9);
            entry.intermittent = select_.integer(10) != 0;
            last_id_ = select_.integer(0);
            (newest_first_ ? starts_.to_ns : starts_.from_ns) = start_ns;
        }
        ended_ = page_.empty();
    }

    Statement select_;
    TimeSpan starts_;  ///< Both ends are part of it.
    std::int64_t from_ns_, last_id_;
    bool newest_first_, ended_ = false;
    std::deque<Entry> page_;
};

/// Between them they have each entry that may pass the filter, once.
std::vector<EntryPages> pages_for(Database& database, const EntryFilter& filter,
                                  bool newest_first) {
    const auto [from_ns, to_ns] = filter.time;
    const auto near_ns =
        std::max(from_ns, INT64_MIN + 1 + longest_brief_entry_ns) - longest_brief_entry_ns;
    const bool rare = !filter.kinds.empty() && std::ranges::count(filter.kinds, "signal") == 0;
    std::vector<EntryPages> pages;
    const auto add = [&](std::string_view index, std::string_view condition, TimeSpan starts) {
        pages.emplace_back(database, index, condition, starts, filter.time.from_ns, newest_first);
    };
    add(rare ? "rare_events" : "all_events", rare ? "kind <> 'signal'" : "1", {near_ns, to_ns});
    add("long_events", fmt::format("end_ns - time_ns > {} AND end_ns > ?3", longest_brief_entry_ns),
        {INT64_MIN, near_ns - 1});
    add("open_events",
        "end_ns IS NULL AND (SELECT heard_until_ns FROM runs WHERE id = events.run) > ?3",
        {INT64_MIN, near_ns - 1});
    return pages;
}

}  // namespace

class Reader::File {
public:
    explicit File(const std::filesystem::path& at) : path{at}, database{open_to_read(at)} {}

    std::string of_latest_run(std::string_view column) {
        return blaming(path, [&] {
            auto run =
                database.query(fmt::format("SELECT {} FROM runs ORDER BY id DESC LIMIT 1", column));
            return run.next() ? run.text(0) : std::string{};
        });
    }

    const std::filesystem::path path;
    Database database;
    Unpacker unpacker;
};

Reader::Reader(const std::filesystem::path& path)
    : file_{blaming(path, [&] { return std::make_unique<File>(path); })} {}

Reader::Reader(Reader&&) noexcept = default;

Reader::~Reader() = default;

std::optional<TimeSpan> Reader::extent() {
    return blaming(file_->path, [this] {
        const Transaction reading{file_->database, Transaction::Purpose::reading};
        std::optional<TimeSpan> all;
        for (const auto& root : BlockTables{file_->database}.roots())
            all = all.value_or(root.time).spanning(root.time);
        return all;
    });
}

std::string Reader::node() { return file_->of_latest_run("node"); }

std::string Reader::pipeline() { return file_->of_latest_run("pipeline"); }

std::vector<Channel> Reader::channels() {
    return blaming(file_->path, [this] {
        std::vector<Channel> all;
        for (auto found = file_->database.query(
                 "SELECT name, start_hz, stop_hz FROM channels "
                 "WHERE run = (SELECT max(run) FROM channels) ORDER BY start_hz, id");
             found.next();)
            all.push_back({found.text(0), {found.real(1), found.real(2)}});
        return all;
    });
}

void Reader::rows(TimeSpan time, double resolution_s,
                  const std::function<bool(const Row&)>& visit) {
    Walk walk{file_->database, time, resolution_s};
    std::vector<Walk::Stop> to_do;  // The next is last.
    const auto descend = [&](const Block* block) {
        auto stops = blaming(file_->path, [&] { return walk.stops_under(block); });
        std::move(stops.rbegin(), stops.rend(), std::back_inserter(to_do));
    };
    for (descend(nullptr); !to_do.empty();) {
        const auto [block, content] = std::move(to_do.back());
        to_do.pop_back();
        try {
            if (!content)
                descend(&block);
            else if (!file_->unpacker.unpack(*content, block.level, time, visit))
                return;
        } catch (const Damaged&) {
            blaming(file_->path, [when = text_of(block.time)] {
                throw InputError{"its spectra " + when + " are damaged; other times can be read"};
            });
        }
    }
}

void Reader::entries(const EntryFilter& filter, Order order,
                     const std::function<bool(const Entry&)>& visit) {
    const bool newest_first = order == Order::newest_first;
    auto sources =
        blaming(file_->path, [&] { return pages_for(file_->database, filter, newest_first); });
    const auto next_source = [&] {
        EntryPages* next = nullptr;
        for (auto& source : sources)
            if (source.front() && (!next || (source.front()->time.from_ns >
                                             next->front()->time.from_ns) == newest_first))
                next = &source;
        return next;
    };
    while (auto* const source = blaming(file_->path, next_source)) {
        if (filter.admits(*source->front()) && !visit(*source->front())) return;
        source->pop();
    }
}

}  // namespace spectrad::history
