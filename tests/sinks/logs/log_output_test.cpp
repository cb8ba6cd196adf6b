#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sinks/destinations.h"
#include "sinks/logs/log_output.h"
#include "sinks/logs/log_writer.h"
#include "sinks/quarantine.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;

namespace {

using Texts = std::vector<std::string>;

std::int64_t at(double seconds) {
    return 1'772'625'600'000'000'000 + static_cast<std::int64_t>(seconds * 1e9);
}

/// A log, and the runs of a pipeline that write to it.
struct Log {
    explicit Log(LogFormat format = LogFormat::csv,
                 std::optional<std::int64_t> rotate_every_s = {}) {
        settings = {.format = format,
                    .path = folder.path() / "log",
                    .utc = true,
                    .rotate_every_s = rotate_every_s};
        start();
    }

    void start(const std::string& calibration = {}) {
        const Uses uses{{std::make_shared<LogOutput>(settings), {.calibration = calibration}}};
        keeper.emplace().commit(uses);
        output = keeper->tap(uses.front(), {"node", "test", "run"});
    }
    void end() {
        output->publish(Status{.state = State::finished});
        keeper->close();
    }
    void spectrum(double seconds, std::string_view backend = "neon") const {
        Spectra spectra{{.time_ns = at(seconds), .frames = 1, .backend = backend, .gain = gain},
                        {settings.trace},
                        {{{.start_hz = 100, .step_hz = 10, .bins = 2, .unit = unit}}}};
        spectra.ranges[0].levels(settings.trace) = {-1, -2};
        REQUIRE(output->publish(std::make_shared<Spectra>(spectra)) == Delivery::done);
    }
    /// An event's frequency is the letter that names it.
    void signal(double seconds, char name) const {
        output->publish(SignalEvent{.time_ns = at(seconds), .center_hz = double(name)});
    }
    void retune(double seconds, char name) const {
        output->publish(Retuned{at(seconds), double(name)});
    }

    /// For each file, the oldest first: the last digit of each row's stamp, or each event's name.
    Texts files() const {
        std::vector<std::filesystem::path> paths;
        for (const auto& entry : std::filesystem::directory_iterator{folder.path()})
            if (entry.path().filename().string().starts_with("log-")) paths.push_back(entry.path());
        std::ranges::sort(paths);
        paths.emplace_back(settings.path);
        Texts texts;
        for (const auto& path : paths) {
            auto& text = texts.emplace_back();
            std::ifstream file{path};
            for (std::string line; std::getline(file, line);)
                text += settings.format == LogFormat::csv
                            ? line.at(19)
                            : static_cast<char>(
                                  nlohmann::json::parse(line).at("center_hz").get<double>());
        }
        return texts;
    }
    std::string index() const {
        std::ostringstream text;
        text << std::ifstream{folder.path() / ".log.index"}.rdbuf();
        return text.str();
    }
    std::uint64_t dropped() const { return output->status().value().figures.at(1).value; }

    test::TemporaryFolder folder;
    LogSettings settings;
    std::optional<Destinations> keeper;
    std::unique_ptr<Sink> output;
    std::string_view unit = "dBFS";
    std::optional<Gain> gain = Gain{.db = 20.7};
};

}  // namespace

TEST_CASE("a new gain starts a new file, and shares no row with the old one") {
    Log log;
    log.spectrum(0);
    log.spectrum(1);
    log.gain->db = 40.2;
    log.spectrum(1.5);
    log.spectrum(3);
    log.gain = Gain{.automatic = true};
    log.spectrum(4);
    log.end();
    CHECK(log.files() == Texts{"01", "23", "4"});
    for (const std::string gain : {"20.7", "40.2", "auto"})
        CHECK_THAT(log.index(),
                   contains_text(" trace=mean unit=dBFS gain_db=" + gain + " clock=utc\n"));
    CHECK(log.keeper->records_lost(true) == 0);
}

TEST_CASE("after a restart a file goes on only with the same kind of levels") {
    const std::string change = GENERATE("none", "gain", "no gain", "unit", "trace", "calibration");
    CAPTURE(change);
    Log log;
    log.spectrum(0);
    log.end();
    if (change == "gain") log.gain->db = 0;
    if (change == "no gain") log.gain.reset();
    if (change == "unit") log.unit = "dBFS/Hz";
    if (change == "trace") log.settings.trace = Trace::max;
    log.start(change == "calibration" ? "a baseline" : "");
    log.spectrum(5);
    log.end();
    CHECK(log.files() == (change == "none" ? Texts{"05"} : Texts{"0", "5"}));
}

TEST_CASE("signals at a new gain start a new file, and other events do not") {
    Log log{LogFormat::jsonl};
    log.spectrum(0);
    log.signal(0, 'a');
    log.gain->db = 40;
    log.spectrum(1);
    log.retune(1, 'b');
    log.signal(2, 'c');
    log.end();
    CHECK(log.files() == Texts{"ab", "c"});
}

TEST_CASE("a GPU's suspect rows are dropped and counted, and all others are written in order") {
    const std::string gpu = GENERATE("opencl", "gles");
    Log log;
    log.spectrum(0, gpu);
    log.spectrum(1, gpu);
    log.output->spectra_confirmed();
    log.spectrum(2, gpu);
    log.spectrum(3);
    log.spectrum(4, gpu);
    log.output->spectra_suspect();
    log.spectrum(5);
    log.spectrum(6, gpu);
    log.spectrum(7, gpu);
    log.end();
    CHECK(log.files() == Texts{"013567"});
    CHECK(log.dropped() == 2);
    CHECK(log.keeper->records_lost(true) == 2);
}

TEST_CASE("only a GPU's rows wait for a verdict") {
    const std::string backend = GENERATE("opencl", "neon");
    const bool confirmed = GENERATE(false, true);
    Log log;
    for (const double second : {0, 1, 2}) log.spectrum(second, backend);
    if (confirmed) log.output->spectra_confirmed();
    log.keeper->close();
    CHECK(log.files() == Texts{confirmed || backend == "neon" ? "01" : ""});
}

TEST_CASE("signals that suspect spectra made up never reach the log") {
    Log log{LogFormat::jsonl};
    log.output->publish(Status{.backend = "opencl"});
    log.spectrum(0, "opencl");
    log.signal(0, 'a');
    log.output->spectra_confirmed();
    log.signal(0, 'x');  // The spectrum that ends it follows.
    log.spectrum(1, "opencl");
    log.retune(1, 'b');
    log.output->spectra_suspect();
    log.retune(2, 'c');
    log.output->publish(Status{.backend = "neon"});
    log.signal(1, 'y');
    log.spectrum(2);
    log.signal(1, 'z');
    log.signal(0, 'd');
    log.signal(2, 'e');
    log.keeper->close();
    CHECK(log.files() == Texts{"abcde"});
    CHECK(log.dropped() == 3);
}

TEST_CASE("nothing waits for a GPU that was given up with no verdict") {
    Log log;
    log.spectrum(0, "gles");
    log.spectrum(1, "gles");
    log.output->publish(Status{.backend = "neon"});
    log.spectrum(2, "gles");  // The GPU began it.
    log.spectrum(3);
    log.spectrum(4);
    log.keeper->close();
    CHECK(log.files() == Texts{"0123"});
}

TEST_CASE("rows that pile up ask for a verdict, and are never written without one") {
    const test::TemporaryFolder folder;
    const auto row_at = [](logs::Stamp stamp) {
        return logs::Record{
            stamp,
            {{}, {Trace::mean}, {{{.start_hz = 100, .step_hz = 10, .bins = 1}, 0, {{{-1}}}}}}};
    };
    const auto writer = logs::LogWriter::start({.path = folder.path() / "log"}, {});
    Quarantine<logs::LogWriter, logs::Record> quarantine{writer, 3 * row_at(0).memory_bytes()};
    CHECK_FALSE(quarantine.wants_verdict());
    for (logs::Stamp stamp = 0; stamp < 10; ++stamp) quarantine.push(row_at(stamp), true);
    CHECK(quarantine.wants_verdict());
    CHECK(writer->status().problem);
    quarantine.release();
    writer->finish();
    writer->await_end();
    CHECK(writer->status().records_written == 3);
    CHECK(writer->status().records_dropped == 7);
}

TEST_CASE("a tuning that gets no stamp is counted, but is no failure of the log") {
    Log log;
    for (const double db : {1, 2, 3}) {
        log.gain->db = db;
        log.spectrum(db / 10);
    }
    log.end();
    CHECK(log.dropped() == 1);
    CHECK(log.keeper->records_lost(true) == 0);
}

TEST_CASE("a log of events goes on rotating after one from the future") {
    Log log{LogFormat::jsonl, 10};
    log.retune(0, 'a');
    log.retune(GENERATE(100.0, 1e8), 'z');
    for (const char name : {'b', 'c', 'd', 'e'}) log.retune(5 * (name - 'a') + 6, name);
    log.end();
    CHECK(log.files() == Texts{"a", "bc", "z", "de"});
}

TEST_CASE("the end of a signal that began in an earlier period starts no file") {
    Log log{LogFormat::jsonl, 10};
    log.spectrum(50);
    log.retune(50, 'a');
    log.signal(1, 'b');
    log.retune(51, 'c');
    log.end();
    CHECK(log.files() == Texts{"abc"});
}
