#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "formats/history/packing.h"
#include "formats/history/reader.h"
#include "formats/history/store.h"
#include "support/temporary_folder.h"

namespace spectrad::history {
namespace {

constexpr std::int64_t second = 1'000'000'000, epoch = 1'772'000'000 * second;

std::shared_ptr<const Layout> layout_at(double hz, std::uint32_t bins = 4) {
    return std::make_shared<const Layout>(Layout{.bands = {{hz, 1000, bins}},
                                                 .traces = {Trace::mean},
                                                 .unit = "dBFS",
                                                 .rbw_hz = 1500,
                                                 .frame_s = 0.001,
                                                 .period_s = 1,
                                                 .precision_db = 0.25});
}

struct Rig {
    void add(const std::shared_ptr<const Layout>& layout, float db, std::uint64_t frames = 10) {
        Row row{layout, {now_ns, now_ns + second}, 1, frames};
        for (std::size_t bin = 0; bin < layout->bins(); ++bin)
            row.planes[0].push_back(bin == 0 ? db : static_cast<float>(random() % 4000) / -100);
        batch.push_back({run, std::move(row)});
        now_ns += second;
    }

    void commit(std::uint64_t most_bytes = 1'000'000'000) {
        if (!store) store.emplace(path);
        store->append(batch, most_bytes);
        batch.clear();
    }

    struct Total {
        std::uint64_t rows = 0, recorded = 0, frames = 0;
        double observed_s = 0, energy = 0, peak_db = -1000;
    };

    Total total(double resolution_s, TimeSpan time = {}) const {
        Total all;
        Reader{path}.rows(time, resolution_s, [&](const Row& row) {
            ++all.rows;
            all.recorded += row.recorded;
            all.frames += row.frames;
            all.observed_s += row.observed_s;
            all.energy +=
                static_cast<double>(row.frames) * std::pow(10, row.levels(Trace::mean, 0)[0] / 10);
            all.peak_db = std::max<double>(all.peak_db, row.peaks(Trace::mean, 0)[0]);
            return true;
        });
        return all;
    }

    const test::TemporaryFolder folder;
    const std::filesystem::path path = folder.path() / "h.db";
    std::optional<Store> store;
    std::shared_ptr<const Run> run = std::make_shared<const Run>(Run{{"mast", "ism", "1"}});
    std::vector<Record> batch;
    std::int64_t now_ns = epoch;
    std::mt19937 random{1};
};

TEST_CASE("each row is read once at any resolution, through gaps, retunes, steps and restarts") {
    Rig rig;
    const std::array layouts{layout_at(1e6), layout_at(2e6), layout_at(3e6, 9)};
    Rig::Total right;
    for (std::size_t tuning = 0; right.recorded < 6000; ++right.recorded) {
        const auto luck = rig.random() % 1000;
        if (luck < 10) tuning = luck % 3;
        if (luck == 10) rig.now_ns += 100'000 * second;
        if (luck == 11) rig.now_ns -= 3000 * second;
        if (luck == 12) rig.store.reset();
        if (luck > 993) rig.commit();
        const float db = static_cast<float>(rig.random() % 6000) / -100;
        const std::uint64_t frames = 1 + rig.random() % 1000;
        rig.add(layouts.at(tuning), db, frames);
        right.frames += frames;
        right.energy += static_cast<double>(frames) * std::pow(10, db / 10);
        right.peak_db = std::max<double>(right.peak_db, db);
    }
    rig.commit();
    for (const double resolution_s : {0.0, 4.0, 20.0, 300.0, 1e9}) {
        CAPTURE(resolution_s);
        const auto found = rig.total(resolution_s);
        CHECK(found.recorded == right.recorded);
        CHECK(found.frames == right.frames);
        CHECK(found.observed_s == Approx(6000));
        CHECK(std::abs(10 * std::log10(found.energy / right.energy)) < 0.05);
        CHECK(found.peak_db == Approx(right.peak_db).margin(0.125));
        CHECK(static_cast<double>(found.rows) <= 300 + 6000 * 4 / std::max(resolution_s, 4.0));
    }
    CHECK(rig.total(0).rows == 6000);
}

TEST_CASE("a full history keeps all its time, the oldest more coarsely") {
    Rig rig;
    constexpr std::uint64_t most_bytes = 600'000, seconds = 12'000;
    const auto layout = layout_at(1e6, 64);
    for (std::uint64_t row = 1; row <= seconds; ++row) {
        rig.add(layout, row == 100 ? -10 : -60);
        if (row % 500 != 0) continue;
        rig.commit(most_bytes);
        REQUIRE(rig.store->file_bytes() <= most_bytes);
    }
    const auto all = rig.total(0), first = rig.total(0, {epoch, epoch + 1000 * second});
    CHECK(all.recorded == seconds);
    CHECK(first.rows < 300);
    CHECK(first.peak_db == -10);
    CHECK(rig.total(0, {rig.now_ns - 500 * second, rig.now_ns}).rows == 500);

    // It is left with hardly more than its empty tables.
    rig.add(layout, -60);
    rig.commit(76'000);
    CHECK(rig.store->file_bytes() <= 76'000);
    CHECK(rig.total(0).recorded == seconds + 1);
}

TEST_CASE("time that cannot be joined goes from the old end, and a flood spares the alarms") {
    Rig rig;
    rig.batch.push_back({rig.run, AlarmEvent{"jammer", true, epoch, -3, "dBFS"}});
    rig.batch.push_back({rig.run, FloorChange{epoch, 7}});
    for (std::uint64_t row = 0; row < 3000; ++row) {
        rig.batch.push_back({rig.run, SignalEvent{row, true, rig.now_ns, 1, 1e6, 1e3, -9}});
        rig.add(layout_at(1e6 + static_cast<double>(row), 256), -60);
        if (row % 100 == 99) rig.commit(300'000);
    }
    CHECK(rig.store->file_bytes() <= 300'000);
    CHECK(rig.total(0).recorded < 1500);
    CHECK(rig.total(0, {rig.now_ns - 10 * second, rig.now_ns}).recorded == 10);
    Database database{rig.path};
    CHECK(database.number("SELECT count(*) FROM events WHERE kind <> 'signal'") == 2);
    CHECK(database.number("SELECT min(signal) FROM events WHERE kind = 'signal'") > 1000);
}

TEST_CASE("a radio that is retuned every second is still read whole, and does not multiply") {
    Rig rig;
    for (int row = 0; row < 1500; ++row) rig.add(layout_at(1e6 + row), -60);
    rig.commit();
    CHECK(rig.total(1e9).recorded == 1500);
    CHECK(Database{rig.path}.number("SELECT max(row_count) FROM blocks") == 128);
}

TEST_CASE("a change to wide spectra costs the narrow ones before it none of their time") {
    Rig rig;
    constexpr int narrow_rows = 1000, wide_rows = 100;
    const auto narrow = layout_at(1e6, 64), wide = layout_at(1e6, 20'000);
    for (int row = 0; row < narrow_rows; ++row) rig.add(narrow, -60);
    rig.commit();
    for (int row = 0; row < wide_rows; ++row) rig.add(wide, -60);
    rig.commit(600'000);
    const auto all = rig.total(0);
    CHECK(all.rows < 100);
    CHECK(all.recorded == narrow_rows + wide_rows);
}

TEST_CASE("entries are found by overlap, in order, however long they are") {
    Rig rig;
    const auto signal = [&](std::uint64_t id, std::int64_t at_s, double duration_s, bool ended) {
        rig.batch.push_back({rig.run, SignalEvent{id, ended, epoch + at_s * second, duration_s, 1e6,
                                                  1e3, -static_cast<double>(id), 0, "dBFS"}});
    };
    signal(1, 0, 5, false);  // Its end is never seen.
    signal(2, 10, 5, false);
    rig.batch.push_back({rig.run, AlarmEvent{"jammer", true, epoch + 20 * second, -3, "dBFS"}});
    rig.commit();
    signal(2, 10, 2000, true);
    for (int id = 3; id < 700; ++id) signal(id, 1000, 1, true);
    rig.batch.push_back({rig.run, AlarmEvent{"jammer", false, epoch + 500 * second, -9, "dBFS"}});
    rig.now_ns = epoch + 2999 * second;
    rig.add(layout_at(1e6), -60);
    rig.commit();

    const auto found = [&](std::int64_t from_s, std::int64_t to_s, EntryFilter filter = {},
                           Reader::Order order = Reader::Order::oldest_first) {
        std::vector<double> levels;
        filter.time = {epoch + from_s * second, epoch + to_s * second};
        Reader{rig.path}.entries(filter, order, [&](const Entry& entry) {
            CHECK(entry.open == (entry.level_db == -1));
            return levels.push_back(entry.level_db.value()), true;
        });
        return levels;
    };
    using Levels = std::vector<double>;
    CHECK(found(400, 900) == Levels{-1, -2, -3});
    CHECK(found(400, 900, {}, Reader::Order::newest_first) == Levels{-3, -2, -1});
    CHECK(found(0, 5000, {.kinds = {"alarm"}}) == Levels{-3});
    CHECK(found(2500, 5000) == Levels{-1});
    CHECK(found(3100, 5000).empty());
    CHECK(found(999, 1001, {.least_db = -4}) == Levels{-1, -2, -3, -4});
    CHECK(found(999, 1001, {.least_s = 2}) == Levels{-1, -2});
    CHECK(found(999, 1001, {.band = FrequencyRange{2e6, 3e6}}).empty());
    CHECK(found(999, 1001).size() == 699);
    CHECK(found(999, 1001, {}, Reader::Order::newest_first).size() == 699);
}

TEST_CASE("noise and a smooth slope each come back whole, from the forecast that suits them") {
    const bool noisy = GENERATE(true, false);
    constexpr std::uint32_t bins = 16'384;
    std::mt19937 random{1};
    std::exponential_distribution<float> power;
    Row row{layout_at(1e6, bins), {epoch, epoch + second}, 1, 1};
    auto& levels = row.planes[0];
    for (std::uint32_t bin = 0; bin < bins; ++bin)
        levels.push_back(noisy ? 10 * std::log10(power(random)) - 70
                               : std::abs(static_cast<float>(bin % 512) - 256) / -4);
    const auto packed = pack(std::array<const Row*, 1>{&row}, 0);
    // Noise holds 6.4 bits a level, and its differences 7.
    CHECK(double(packed.bytes.size()) * 8 / bins < (noisy ? 6.8 : 0.3));

    std::vector<float> back;
    Unpacker{}.unpack(packed, 0, {}, [&](const Row& read) { return back = read.planes[0], true; });
    CHECK(
        std::ranges::equal(back, levels, [](float a, float b) { return std::abs(a - b) < 0.126; }));
}

TEST_CASE("a block with a changed bit is refused") {
    Rig rig;
    for (int row = 0; row < 3; ++row) rig.add(layout_at(1e6), -60);
    std::vector<const Row*> rows;
    for (const auto& record : rig.batch) rows.push_back(&std::get<Row>(record.content));
    const auto packed = pack(rows, 0);
    for (std::size_t at = 0; at < packed.bytes.size(); ++at) {
        auto changed = packed;
        changed.bytes[at] ^= 1;
        CHECK_THROWS_AS(Unpacker{}.unpack(changed, 0, {}, [](const Row&) { return true; }),
                        Damaged);
    }
}

}  // namespace
}  // namespace spectrad::history
