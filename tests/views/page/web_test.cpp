#include <algorithm>
#include <random>

#include "config/config.h"
#include "service/web/admission.h"
#include "views/page/feed.h"
#include "views/page/reduction.h"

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
    const auto reduction = reduce(frame, {.columns = 1000});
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

TEST_CASE("the book of signals is bounded, and forgets no open signal for an ended one") {
    SignalBook book;
    book.note({.id = 9999});
    for (std::uint64_t id = 0; id < 5000; ++id) {
        book.note({.id = id});
        if (id < 1000) book.note({.id = id, .ended = true});
    }
    const auto signals = book.signals();
    CHECK(signals.size() == SignalBook::most_open + SignalBook::most_ended);
    CHECK(std::ranges::count(signals, 9999U, &SignalEvent::id) == 1);
    CHECK(std::ranges::count(signals, 999U, &SignalEvent::id) == 1);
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
