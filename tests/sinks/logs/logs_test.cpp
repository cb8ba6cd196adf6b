#include <fcntl.h>

#include <atomic>
#include <cmath>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "core/errors.h"
#include "formats/logs/file_io.h"
#include "sinks/logs/combiner.h"
#include "sinks/logs/file_tail.h"
#include "sinks/logs/log_writer.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::logs;
using namespace std::chrono_literals;

namespace {

constexpr Stamp noon = 1'772'625'600;

Spectrum row_of(double start_hz, double step_hz, std::vector<float> db) {
    Spectrum row{
        {.start_hz = start_hz, .step_hz = step_hz, .bins = static_cast<std::uint32_t>(db.size())}};
    row.levels(Trace::mean) = std::move(db);
    return row;
}

Record sweep_at(Stamp stamp, std::size_t rows = 3) {
    Record record{stamp, {{.frames = 1}, {Trace::mean}, {}}};
    for (std::size_t i = 0; i < rows; ++i)
        record.sweep.ranges.push_back(row_of(1000.0 * static_cast<double>(i + 1), 10, {-1, -2}));
    return record;
}

std::string text_of(const Record& record) {
    std::string text;
    record.print([&](std::string_view piece) { text += piece; });
    return text;
}

std::string content_of(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream{path}.rdbuf();
    return text.str();
}

struct TornLog {
    test::TemporaryFolder folder;
    LogSettings settings{.path = folder.path() / "log"};

    void append(const Record& record) const {
        open_log_file(settings)->append(record, settings, [] {});
    }
    /// What a restart makes of a file that a crash left so.
    std::string mended(const std::string& content) const {
        folder.write("log", content);
        open_log_file(settings);
        return content_of(settings.path);
    }
};

struct Disk {
    std::atomic<bool> full = false, hung = false;
    std::atomic<int> syncs = 0;
    std::vector<Stamp> written;
};

struct FileOn final : LogFile {
    explicit FileOn(std::shared_ptr<Disk> on) : disk{std::move(on)} {}
    void append(const Record& record, const LogSettings&, const std::function<void()>&) override {
        disk->hung.wait(true);
        if (disk->full) throw std::system_error{ENOSPC, std::generic_category()};
        disk->written.push_back(record.stamp);
    }
    void sync() override { ++disk->syncs; }
    std::shared_ptr<Disk> disk;
};

template <class Condition>
bool eventually(Condition condition) {
    const auto deadline = SteadyClock::now() + 120s;
    while (!condition() && SteadyClock::now() < deadline) std::this_thread::sleep_for(1ms);
    return condition();
}

}  // namespace

TEST_CASE("a row is spelled as rtl_power spells it") {
    const Record record{
        noon,
        {{.frames = 7}, {Trace::mean}, {row_of(5.8e9, 9765.625, {-0.004F, -12.345678F, 3, -200})}}};
    CHECK(
        text_of(record) ==
        "2026-03-04, 12:00:00, 5800000000, 5800039062, 9765.625, 7, 0.00, -12.35, 3.00, -200.00\n");
}

TEST_CASE("a stamp is read back, even from before 1970") {
    for (const Stamp stamp : {noon, Stamp{0}, Stamp{-1}, Stamp{-8} * 3600, Stamp{1} << 32})
        CHECK(parse_row_stamp(row_stamp(stamp) + ", 1") == stamp);
    CHECK(!parse_row_stamp("2026-02-30, 12:00:00, 1"));
}

TEST_CASE("edges are whole hertz, count the values, and keep each in its place") {
    std::mt19937 random{1};
    std::uniform_real_distribution<double> unit;
    Axis row;
    for (int trial = 0; trial < 2000; ++trial) {
        row.start_hz = (unit(random) - 0.1) * 6e9;
        row.step_hz = trial % 4 == 0 ? 2.4e6 / (16 + trial) : std::pow(10, unit(random) * 7 - 2);
        row.bins = trial % 100 == 0 ? 1'000'003 : 300 + random() % 3000;
        CAPTURE(row.start_hz, row.step_hz, row.bins);
        const auto edges = edges_of(row);
        const double steps = static_cast<double>(edges.high_hz - edges.low_hz) / row.step_hz;
        const double true_hz = row.start_hz + static_cast<double>(edges.first) * row.step_hz;
        REQUIRE(std::round(steps) == edges.count);
        REQUIRE(std::abs(static_cast<double>(edges.low_hz) - true_hz) <=
                std::min(0.5, row.step_hz / 2) + 1e-5);
        REQUIRE(edges.first + edges.count <= row.bins);
        REQUIRE(static_cast<double>(row.bins - edges.count) <= 2 / row.step_hz);
        if (row.step_hz >= 2) REQUIRE(std::ceil(steps) == row.bins);
    }
}

TEST_CASE("a stamp is used once, whatever the tuning and the clock do") {
    struct Step {
        Stamp start;
        std::size_t tuning;
    };
    using Written = std::vector<std::pair<Stamp, std::uint64_t>>;  // Stamps and frames.
    int dropped = 0;
    const auto written = [&](const std::vector<Step>& steps, std::optional<Stamp> last = {}) {
        SecondCombiner combiner{Trace::mean, last};
        Written all;
        const auto note = [&](const std::optional<Record>& record) {
            if (record) all.emplace_back(record->stamp, record->sweep.frames);
        };
        for (const auto& step : steps) {
            const auto outcome = combiner.add(step.start, sweep_at(0, step.tuning).sweep);
            note(outcome.closed);
            dropped += outcome.dropped;
        }
        note(combiner.close());
        return all;
    };
    CHECK(written({{5, 1}, {5, 2}, {6, 2}, {7, 2}}) == Written{{5, 1}, {6, 2}, {7, 1}});
    CHECK(written({{5, 1}, {6, 1}, {7, 1}}, 5) == Written{{6, 2}, {7, 1}});
    CHECK(written({{5, 1}, {6, 1}, {5, 1}, {6, 1}, {7, 1}}) == Written{{5, 1}, {6, 3}, {7, 1}});
    CHECK(written({{500, 1}, {5, 1}, {900, 1}}) == Written{{500, 1}, {5, 1}, {900, 1}});
    CHECK(dropped == 0);
    CHECK(written({{5, 1}, {5, 2}, {5, 3}, {6, 3}}) == Written{{5, 1}, {6, 2}});
    CHECK(dropped == 1);
}

TEST_CASE("a restart leaves the whole sweeps of a file that was cut at any byte") {
    const TornLog log;
    log.append(sweep_at(noon));
    const auto one = text_of(sweep_at(noon)), two = one + text_of(sweep_at(noon + 1));
    const auto zeros = GENERATE(as<std::size_t>{}, 0, 5000);
    const auto known = FileIndex{log.settings.path}.current();
    REQUIRE(known);
    for (std::size_t size = 0; size <= two.size(); ++size) {
        CAPTURE(size, zeros);
        const auto left = two.substr(0, size) + std::string(zeros, '\0');
        const auto path = log.folder.write(std::to_string(size), left);
        const auto tail = examine_tail(open_file(path, O_RDONLY).get(), LogFormat::csv, &*known);
        REQUIRE(known->matches(left));
        REQUIRE(tail.whole_bytes == size - size % one.size());
    }
    CHECK(log.mended(two.substr(0, two.size() - 1) + std::string(zeros, '\0')) == one);
    auto holed = two + text_of(sweep_at(noon + 2));
    holed.replace(one.size() + 60, 20, 20, '\0');
    CHECK(!std::filesystem::exists(log.settings.path + ".unfinished"));
    CHECK(log.mended(holed) == one);
    CHECK(content_of(log.settings.path + ".unfinished") == holed.substr(one.size()));
}

TEST_CASE("a file that only starts like a log that never reached the disk loses nothing") {
    const TornLog log;
    log.append(sweep_at(noon));
    const auto other = std::string(500, '\0') + "a recording";
    CHECK(log.mended(other).empty());
    CHECK(content_of(log.settings.path + ".unfinished") == other);
}

TEST_CASE("a sweep of fewer ranges than the one before is whole") {
    const TornLog log;
    log.append(sweep_at(noon, 3));
    log.append(sweep_at(noon + 1, 2));
    const auto both = content_of(log.settings.path);
    CHECK(both == text_of(sweep_at(noon, 3)) + text_of(sweep_at(noon + 1, 2)));
    CHECK(log.mended(both + text_of(sweep_at(noon + 2, 1))) == both);
}

TEST_CASE("a torn event is cut off") {
    TornLog log;
    log.settings.format = LogFormat::jsonl;
    const std::string line = "{\"version\":1}\n";
    log.append({.stamp = noon, .line = line});
    CHECK(log.mended(line + line.substr(0, 9) + std::string(9, '\0')) == line);
    log.settings.format = LogFormat::csv;
    CHECK_THROWS_AS(log.mended(line), InputError);
}

TEST_CASE("another program's file loses nothing") {
    const TornLog log;
    const auto whole = text_of(sweep_at(noon));
    const auto unfinished = text_of(sweep_at(noon + 1, 2)) + "2026-03";
    CHECK(log.mended(whole + unfinished) == whole);
    CHECK(content_of(log.settings.path + ".unfinished") == unfinished);
    for (const auto& other :
         {std::string{"notes"}, "a,b\n" + whole, whole + "notes\n", std::string(99, '\0')}) {
        CHECK_THROWS_AS(log.mended(other), InputError);
        CHECK(content_of(log.settings.path) == other);
    }
}

TEST_CASE("a failing disk is reported, what does not fit is counted, and writing resumes") {
    const auto disk = std::make_shared<Disk>();
    const bool hangs = GENERATE(false, true);
    (hangs ? disk->hung : disk->full) = true;
    const LogWriter::Limits limits{10 * sweep_at(0).memory_bytes(), 20ms, 1ms};
    const auto writer = LogWriter::start({.path = "test"}, limits, [disk](const auto&, bool) {
        return std::make_unique<FileOn>(disk);
    });
    for (Stamp stamp = 0; stamp < 25; ++stamp) writer->push(sweep_at(stamp));
    CHECK(writer->await_room(120s));
    CHECK(writer->status().problem);
    CHECK(writer->status().records_dropped == 15);

    disk->full = disk->hung = false;
    disk->hung.notify_all();
    REQUIRE(eventually([&] { return writer->status().records_written == 10; }));
    CHECK(!writer->status().problem);
    writer->push(sweep_at(99));
    writer->finish();
    REQUIRE(eventually([&] { return writer.use_count() == 1; }));
    CHECK(writer->status().records_written == 11);
    CHECK(disk->written == std::vector<Stamp>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 99});
    CHECK(disk->syncs == 1);
}
