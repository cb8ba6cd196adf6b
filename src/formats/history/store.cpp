#include "formats/history/store.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "core/files.h"
#include "formats/history/ageing.h"
#include "formats/history/growth.h"
#include "formats/history/schema.h"
#include "formats/logs/file_io.h"
#include "formats/wire.h"

namespace spectrad::history {
namespace {

FileDescriptor locked(const std::filesystem::path& path) {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))
        throw InputError{"it is not a plain file"};
    auto file = logs::open_file(path, O_RDWR | O_CREAT);
    // SQLite's journal goes there, which would show only with the first batch.
    if (::access(std::filesystem::canonical(path).parent_path().c_str(), W_OK) != 0)
        logs::fail_to("write in its folder");
    // Whoever had it before may be writing their last batch.
    for (int tries = 20; !logs::try_lock(file.get());) {
        if (--tries == 0) throw std::runtime_error{"another output or daemon is writing it"};
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
    }
    return file;
}

/// Writes what one run has besides its rows, within one transaction.
class RunWriter {
public:
    RunWriter(Database& database, const Run& run) : database_{database}, run_{run} {
        const auto& [node, pipeline, name] = run.identity;
        if (const auto known = database.number("SELECT id FROM runs WHERE run = ?", name)) {
            id_ = *known;
            return;
        }
        database.query("INSERT INTO runs VALUES (NULL, ?, ?, ?, NULL)", name, node, pipeline).run();
        id_ = database.last_id();
        auto add = database.prepare(
            "INSERT INTO channels VALUES (NULL, ?, ?, ?, ?) "
            "ON CONFLICT (name, start_hz, stop_hz) DO UPDATE SET run = excluded.run");
        for (const auto& [label, band] : run.channels)
            add.with(label, band.start_hz, band.stop_hz, id_).run();
    }

    bool is_for(const Run& run) const { return &run == &run_; }

    void add(const Row& row) { heard_.with(row.time.to_ns, id_).run(); }

    void add(const Event& event) {
        const auto entry = entry_of(event);
        const auto* const signal = std::get_if<SignalEvent>(&event);
        const auto number = signal ? signal->id : 0;
        if (entry.kind == "alarm" && !entry.open) {
            close_.with(entry.time.to_ns, id_, number, entry.name).run();
            return;
        }
        if (signal) forget_.with(id_, number).run();
        const auto band = entry.band.value_or(FrequencyRange{});
        const auto given = [](bool is, auto value) {
            return is ? std::optional{value} : std::nullopt;
        };
        // The columns hold all of a signal, which is the one kind that can come in floods.
        const auto header = given(!signal, signal ? "" : json_of(run_.identity, event).dump());
        insert_
            .with(id_, entry.kind, entry.time.from_ns, given(!entry.open, entry.time.to_ns),
                  given(entry.band.has_value(), band.start_hz),
                  given(entry.band.has_value(), band.stop_hz), entry.level_db, entry.unit,
                  entry.name, entry.intermittent, number, header)
            .run();
    }

    void add(const ChannelFigures& figures) {
        auto add = database_.prepare(
            "INSERT INTO channel_figures SELECT ?, id, ?, ?, ?, ? FROM channels "
            "WHERE name = ? AND start_hz = ? AND stop_hz = ?");
        for (std::size_t index = 0; index < figures.channels.size(); ++index) {
            const auto& [name, band] = run_.channels.at(index);
            const auto& [power_db, occupancy, duty_cycle] = figures.channels[index];
            if (!power_db) continue;
            add.with(figures.time_ns, power_db, figures.unit, occupancy, duty_cycle, name,
                     band.start_hz, band.stop_hz)
                .run();
        }
    }

private:
    Database& database_;
    const Run& run_;
    std::int64_t id_ = 0;
    Statement heard_ = database_.prepare("UPDATE runs SET heard_until_ns = ? WHERE id = ?");
    Statement insert_ =
        database_.prepare("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    Statement forget_ = database_.prepare(
        "DELETE FROM events WHERE end_ns IS NULL AND run = ? AND signal = ? "
        "AND name = ''");
    Statement close_ = database_.prepare(
        "UPDATE events SET end_ns = max(time_ns, ?) "
        "WHERE end_ns IS NULL AND run = ? AND signal = ? AND name = ?");
};

}  // namespace

std::size_t Record::memory_bytes() const {
    std::size_t bytes = sizeof(Record);
    if (const auto* row = std::get_if<Row>(&content))
        for (const auto& plane : row->planes) bytes += std::span{plane}.size_bytes();
    if (const auto* figures = std::get_if<ChannelFigures>(&content))
        bytes += std::span{figures->channels}.size_bytes();
    return bytes;
}

Store::Store(const std::filesystem::path& path)
    : path_{path}, lock_{locked(path)}, database_{open_to_write(path)} {}

bool Store::is_in_place() const { return is_file_at(lock_.get(), path_); }

std::uint64_t Store::file_bytes() const { return logs::size_of(lock_.get()); }

bool Store::append(std::span<const Record> records, std::uint64_t most_bytes) {
    const auto space = logs::space_around(lock_.get());
    Transaction transaction{database_, Transaction::Purpose::writing};
    const auto before = use_of(database_);

    std::vector<const Row*> rows;
    std::uint64_t levels_in_a_row = 0;
    std::optional<RunWriter> run;
    for (const auto& record : records) {
        if (!run || !run->is_for(*record.run)) run.emplace(database_, *record.run);
        std::visit([&](const auto& content) { run->add(content); }, record.content);
        if (const auto* row = std::get_if<Row>(&record.content)) {
            rows.push_back(row);
            levels_in_a_row = std::uint64_t{row->layout->bins()} * row->layout->traces.size();
        }
    }
    BlockTables tables{database_};
    grow(tables, rows);

    const auto present = static_cast<std::uint64_t>(before.file_bytes);
    const auto room = space.all_bytes == 0
                          ? most_bytes
                          : space.free_bytes - std::min(space.free_bytes, space.spare_bytes());
    const auto on_this_disk = std::max(present + room, least_file_bytes(levels_in_a_row));
    // A cap that has been lowered is reached in steps, each quick and with room for its journal.
    const auto largest_step = static_cast<std::int64_t>(std::min<std::uint64_t>(
        64 << 20, space.all_bytes == 0 ? UINT64_MAX : space.free_bytes / 4));
    const auto cap = std::max(static_cast<std::int64_t>(std::min(most_bytes, on_this_disk)),
                              before.file_bytes - largest_step);
    // Pages that are free by the next batch can take it without being copied to the journal.
    const auto used = use_of(database_).used_bytes;
    const auto fill = cap - std::clamp<std::int64_t>(2 * (used - before.used_bytes), 0, cap / 8);
    // Several batches' worth at a time, since each ageing reads the whole list of blocks.
    if (used > fill) age(database_, fill - std::min<std::int64_t>(cap / 64, 1 << 20));
    shrink(database_, cap);
    transaction.commit();
    return used <= fill || most_bytes <= on_this_disk;
}

}  // namespace spectrad::history
