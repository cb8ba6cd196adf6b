#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "config/config.h"
#include "service/web/admission.h"
#include "views/page/desk.h"
#include "views/page/feed.h"
#include "views/page/measuring.h"
#include "views/page/past.h"
#include "views/page/recorder.h"

#include "support/catch.h"
#include "support/temporary_folder.h"

namespace spectrad::web {
namespace {

Spectra spectra_of(const std::vector<float>& values, std::uint64_t sequence = 0,
                   double start_hz = 5e9) {
    const auto bins = static_cast<std::uint32_t>(values.size());
    const Axis axis{
        .sample_rate_hz = 16, .start_hz = start_hz, .step_hz = 1, .bins = bins, .fft_size = 16};
    return {{.sequence = sequence, .frames = 1, .frame_step = 16},
            {Trace::mean},
            {{axis, sequence * 16, {values}}}};
}

Curve band_of(const std::vector<float>& values) {
    return {grid_of(spectra_of(values).ranges[0].axis), values};
}

TEST_CASE("a band finds the greatest of any stretch of bins") {
    std::mt19937 random{1};
    std::vector<float> values(GENERATE(as<std::size_t>{}, 1, 31, 64, 200));
    for (auto& value : values) value = std::uniform_real_distribution<float>{-200, 0}(random);
    auto band = band_of(values);
    band.summarise();
    std::size_t wrong = 0;
    for (std::size_t first = 0; first < values.size(); ++first) {
        std::size_t best = first;
        for (std::size_t end = first + 1; end <= values.size(); ++end) {
            if (values[end - 1] > values[best]) best = end - 1;
            wrong += band.greatest(first, end) != values[best];
            wrong += band.bin_of_greatest(first, end) != best;
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("one bin in two million survives, wherever it is, in a message of bounded size") {
    std::vector<float> values(2'000'003, -90);
    const auto bin = GENERATE(as<std::size_t>{}, 0, 1'234'567, 2'000'002);
    values[bin] = -12.34F;
    Frame frame{.bands = {band_of(values)}};
    frame.bands[0].summarise();
    const auto reduction = reduce(frame.bands, {.columns = 1000});
    CHECK(reduction.centibels.size() == 1001);
    CHECK(reduction.centibels.at(bin / reduction.strips.at(0).cell_bins) == -1234);
    CHECK(std::ranges::count(reduction.centibels, -9000) == 1000);
    CHECK(reduction.peak->hz == 5e9 + static_cast<double>(bin));
}

TEST_CASE("a gatherer holds nothing unless it is started") {
    Gatherer gatherer;
    const std::vector<float> values(16, -50);
    gatherer.add(spectra_of(values), Trace::mean);
    CHECK(gatherer.take().empty());
    gatherer.start();
    gatherer.add(spectra_of(values), Trace::mean);
    gatherer.stop();
    CHECK(gatherer.take().empty());
}

TEST_CASE("spectra of different tunings are not merged, and only a few are kept") {
    Gatherer gatherer;
    gatherer.start();
    const std::vector<float> values(16, -50);
    for (std::uint64_t i = 0; i < 100; ++i)
        gatherer.add(spectra_of(values, i, 1e6 * (i - i % 2)), Trace::mean);
    const auto frames = gatherer.take();
    REQUIRE(frames.size() == 3);
    CHECK(frames[2].sequence == 98);
    CHECK(frames[2].spectra == 2);
    CHECK(frames[2].bands[0].grid().start_hz == 98e6);
    CHECK_FALSE(frames[2].follows_gap);
}

TEST_CASE("a sweep is one frame, with a band for each range") {
    Gatherer gatherer;
    gatherer.start();
    auto sweep = spectra_of(std::vector<float>(16, -50), 2);
    sweep.sweep = 1;
    sweep.ranges.push_back(sweep.ranges.front());
    gatherer.add(sweep, Trace::mean);
    const auto frames = gatherer.take();
    REQUIRE(frames.size() == 1);
    CHECK(frames[0].sequence == 2);
    CHECK(frames[0].spectra == 2);
    CHECK(frames[0].bands.size() == 2);
}

TEST_CASE("a frame of several spectra gives the power of the last, not of their maxima") {
    Gatherer gatherer;
    gatherer.start();
    std::vector<float> values(16, -100);
    for (std::uint64_t i = 0; i < 4; ++i) {
        values[i] = -10;
        gatherer.add(spectra_of(values, i), Trace::mean);
        values[i] = -100;
    }
    const auto frame = gatherer.take().at(0);
    const auto power = power_in(frame.true_mean(), "dBFS", 2, {5e9, 5e9 + 10});
    CHECK(std::abs(power.value() - 0.05) < 1e-5);
    CHECK_FALSE(power_in(frame.true_mean(), "dBFS", 2, {5e9, 5e9 + 20}));
}

std::shared_ptr<Recent> wanted_recent() {
    auto recent = std::make_shared<Recent>();
    recent->set_wanted(true);
    return recent;
}

/// The index-th of ten spectra a second.
Spectra tenth(const std::vector<float>& values, std::int64_t index, double start_hz = 5e9) {
    auto spectra = spectra_of(values, static_cast<std::uint64_t>(index), start_hz);
    spectra.time_ns = index * 100'000'000;
    spectra.duration_s = 0.1;
    return spectra;
}

TEST_CASE("the book of events is bounded, and forgets no open signal for an ended one") {
    const auto recent = wanted_recent();
    EventBook book{recent};
    book.note(SignalEvent{.id = 9999, .time_ns = 7});
    book.note(AlarmEvent{.name = "a", .raised = true, .time_ns = 1});
    book.note(AlarmEvent{.name = "a", .time_ns = 5});
    for (std::uint64_t id = 0; id < 3000; ++id) {
        book.note(SignalEvent{.id = id});
        if (id < 1000) book.note(SignalEvent{.id = id, .ended = true});
    }
    CHECK(book.open().size() == EventBook::most_open);
    CHECK(book.open().back().time.from_ns == 7);
    const auto ended = recent->entries();
    REQUIRE(ended.size() == Recent::most_signals + 1);
    CHECK((ended.back()->name == "a" && ended.back()->time.to_ns == 5 && !ended.back()->open));
}

TEST_CASE("the recent past is five minutes in a MiB, unbroken, and loses no brief spectrum") {
    const auto bins = GENERATE(as<std::size_t>{}, 64, 2048, 5000);
    const auto recent = wanted_recent();
    Recorder recorder{recent};
    std::vector<float> values(bins, -90);
    for (std::int64_t i = 0; i < 4000; ++i) {
        values[33] = i == 1234 ? -12.34F : -90;
        recorder.add(tenth(values, i));
    }
    const auto rows = recent->rows();
    std::size_t bytes = 0, breaks = 0, bursts = 0;
    for (auto reached_ns = rows.at(0)->time.from_ns; const auto& row : rows) {
        bytes += row->bytes();
        breaks += std::exchange(reached_ns, row->time.to_ns) != row->time.from_ns;
        if (row->scales[0].top_db == -90) continue;
        ++bursts;
        CHECK(row->scales[0].top_db == -12.34F);
        CHECK(row->time.overlaps({123'400'000'000, 123'500'000'000}));
    }
    CHECK((bytes < 1 << 20 && breaks == 0 && bursts == 1));
    CHECK(rows.front()->time.from_ns <= 101'000'000'000);
    CHECK(rows.back()->time.to_ns == 400'000'000'000);

    recent->set_wanted(false);
    recorder.add(tenth(values, 4000));
    recent->set_wanted(true);
    CHECK(recent->rows().empty());
}

TEST_CASE("a level of the recent past is within a five-hundredth of its row's range") {
    std::mt19937 random{1};
    std::vector<float> values(1001);
    for (auto& value : values) value = std::uniform_real_distribution<float>{-110, -10}(random);
    const auto recent = wanted_recent();
    Recorder{recent}.add(tenth(values, 0));
    const auto row = recent->rows().at(0)->decoded();
    const auto is_near = [](float a, float b) { return std::abs(a - b) < 0.2F; };
    CHECK(std::ranges::equal(row.levels(Trace::mean, 0), values, is_near));
}

TEST_CASE("a reader of the recent past costs its writer no row, and time may go back") {
    const auto recent = wanted_recent();
    Recorder recorder{recent};
    const std::vector<float> values(16, -50);
    {
        const std::jthread reader{[&](const std::stop_token& stop) {
            while (!stop.stop_requested()) recent->rows();
        }};
        for (std::int64_t i = 0; i < 1000; ++i) recorder.add(tenth(values, i));
    }
    CHECK(recent->rows().size() == 1000);
    recorder.add(tenth(values, 10));
    CHECK(recent->rows().back()->time.to_ns == 1'100'000'000);
    CHECK(recent->rows().size() == 11);
}

TEST_CASE("a picture of many tunings in each line stays bounded, and keeps every peak") {
    std::vector<float> values(2048, -90);
    values[777] = -5;
    Picture picture{{.window = {.columns = 2048}, .time = {0, 200'000'000'000}, .line_s = 10}};
    for (std::int64_t i = 0; i < 1000; ++i) {
        const Grid grid{1e6 * static_cast<double>(i % 50), 1, 2048};
        history::Row row{std::make_shared<history::Layout>(history::Layout{{grid}}),
                         {i * 200'000'000, (i + 1) * 200'000'000}};
        row.planes[0] = values;
        REQUIRE(picture.add(row));
    }
    std::size_t cells = 0, peaks = 0;
    for (const auto& line : picture.lines()) {
        cells += line.centibels.size();
        peaks += line.centibels.at(777 / picture.shapes()[line.shape].strips[0].cell_bins) == -500;
    }
    CHECK((picture.lines().size() == 1000 && peaks == 1000 && cells <= Picture::most_cells));
}

TEST_CASE("a desk does without what it has no room for") {
    const auto frame = std::make_shared<const Frame>(Frame{.bands = {band_of({-1, -2, -3})}});
    for (const std::size_t copies : {0, 1, 4}) {
        Desk desk;
        desk.arrange({0, 1, 1}, {frame}, copies * frame->bytes());
        CHECK(desk.bytes() == copies * frame->bytes());
    }
}

TEST_CASE("a listener on the network answers only to names that no web site can own") {
    const Admission unlisted{false, {}}, listed{false, {"radio.example"}};
    for (const auto* host : {"Attic.local:8080", "attic", "192.0.2.1:8080", "[2001:db8::1]", ""})
        CHECK((unlisted.admits_viewer(host) && listed.admits_viewer(host)));
    CHECK_FALSE(unlisted.admits_viewer("radio.example"));
    CHECK(listed.admits_viewer("Radio.example:8080"));
    CHECK_FALSE(listed.admits_viewer("other.example"));
    CHECK_FALSE(unlisted.admits_origin("http://other.example", "attic.local:8080"));
}

TEST_CASE("the demo's page is on loopback, and optional") {
    const auto demo = config::demo({});
    CHECK(demo.http_address == "tcp://127.0.0.1:8080");
    CHECK((demo.http_optional && demo.page.enabled));
}

TEST_CASE("the page does not show the network encrypted spectra unless it is told to") {
    const test::TemporaryFolder folder;
    write_new_certificates(folder.path() / "node");
    const auto shows = [&](const std::string& curve, const std::string& http) {
        const auto text =
            "pipelines: [{name: a, source: {type: simulated}, outputs: "
            "[{type: zmq, bind: 'tcp://*:5555'" +
            curve + "}]}]\nhttp: " + http;
        return config::parse(text, folder.path() / "config.yaml", {}).page.enabled;
    };
    const std::string curve = ", curve: {secret_key: node.key_secret}";
    CHECK(shows("", "{listen: '0.0.0.0:8080'}"));
    CHECK_FALSE(shows(curve, "{listen: '0.0.0.0:8080'}"));
    CHECK(shows(curve, "{listen: '0.0.0.0:8080', page: true}"));
    CHECK(shows(curve, "{listen: '127.0.0.1:8080'}"));
}

}  // namespace
}  // namespace spectrad::web
