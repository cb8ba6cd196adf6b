#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/errors.h"
#include "engine/cpu/cpu_engine.h"
#include "sources/live/loss_tracker.h"
#include "sources/live/soapy_source.h"
#include "sources/live/stale_samples.h"
#include "station/station.h"
#include "support/catch.h"
#include "support/temporary_folder.h"
#include "transcript.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

/// The real SoapySDR library, with no module but the fake radio's.
struct Rig {
    Rig() {
        ::setenv("SOAPY_SDR_ROOT", folder.path().c_str(), 1);
        ::setenv("SOAPY_SDR_PLUGIN_PATH", FAKE_SOAPY_FOLDER, 1);
    }

    Source& open(const std::string& arguments, SoapySettings settings = {},
                 const Tuning& tuning = {1e6, 100e6}) {
        settings.device = "driver=fake,folder=" + folder.path().string() + "," + arguments;
        source = make_source(settings, tuning);
        source->open();
        return *source;
    }

    std::string calls() const {
        std::ifstream file{folder.path() / "calls"};
        std::string all;
        for (std::string line; file >> line;) all += line + " ";
        return all;
    }

    TemporaryFolder folder;
    std::unique_ptr<Source> source;
};

}  // namespace

TEST_CASE_METHOD(Rig, "every setting reaches the driver, each time it is opened") {
    auto& radio = open("",
                       {.radio = {.gain = Gain{.db = 20}, .ppm = -1.5, .bias_tee = true},
                        .channel = 1,
                        .antenna = "lnaw",
                        .bandwidth_hz = 1.5e6,
                        .gains_db = {{"vga", 8}, {"LNA", 16}},
                        .driver_settings = {{"direct_samp", "2"}},
                        .stream_args = {{"buffers", "30"}}},
                       {2400400, 5800000040});
    CHECK(radio.info().sample_rate_hz == 2.4e6);
    CHECK(radio.info().center_hz == 5.8e9);
    radio.close();
    radio.open();
    radio.close();
    const std::string once =
        "open=1 direct_samp=2 biastee=true antenna=LNAW ppm=-1.5 rate=2400000 bandwidth=1500000 "
        "frequency=5800000000 agc=0 gain=20 VGA=8 LNA=16 channel=1 buffers=30 stream=1 stream=0 "
        "open=0 ";
    CHECK(calls() == once + once);
}

TEST_CASE_METHOD(Rig, "ppm works on a radio whose driver has no correction") {
    const auto& info = open("bare=yes", {.radio = {.ppm = 100}}, {1e6, 1000.1e6}).info();
    CHECK_THAT(calls(), contains_text("rate=1000000 frequency=1000000000 "));
    CHECK(info.center_hz == Approx(1000.1e6).epsilon(1e-12));
    CHECK(info.sample_rate_hz == Approx(1000100).epsilon(1e-12));
}

TEST_CASE_METHOD(Rig, "an Airspy HF+ is held to its list of rates, and other radios are not") {
    CHECK_THROWS_WITH(open("key=AirspyHF,rates=768000"), contains_text("it has 768 kS/s"));
    CHECK(open("key=AirspyHF,rates=768000", {}, {768e3, 7e6}).info().sample_rate_hz == 768e3);
    CHECK(open("key=PlutoSDR,rates=2000000").info().sample_rate_hz == 1e6);
    CHECK(open("rates=2000000").info().usual_rates_hz == std::vector{2e6});
}

TEST_CASE_METHOD(Rig, "an SDRplay is sent a reduction, and reports a gain and its filter") {
    auto& radio = open("key=SDRplay,most_gain=48,filter=1536000", {.radio = {.gain = Gain{}}},
                       {2.4e6, 100e6});
    CHECK_THAT(calls(), contains_text(" gain=0 "));
    CHECK(radio.info().gain == Gain{.db = 48});
    CHECK(radio.info().bandwidth_hz == 1.536e6);
    const auto tuned = radio.retune({.gain = Gain{.db = 30}});
    CHECK(tuned.gain == Gain{.db = 18});
    CHECK(tuned.warnings.empty());
    CHECK_FALSE(open("filter=1536000").info().bandwidth_hz);
    CHECK_FALSE(open("").info().bandwidth_hz);
}

TEST_CASE_METHOD(Rig, "any radio's steady gain is the middle of its range, unless one is named") {
    const Tuning steady{.sample_rate_hz = 1e6, .center_hz = 100e6, .wants_steady_gain = true};
    CHECK_FALSE(open("most_gain=60").info().gain);
    CHECK_FALSE(
        open("most_gain=60", {.driver_settings = {{"rfgain_sel", "2"}}}, steady).info().gain);
    CHECK_FALSE(open("most_gain=60", {.gains_db = {{"LNA", 2}}}, steady).info().gain);
    CHECK_THAT(calls(), !contains_text(" gain="));
    CHECK(open("most_gain=60", {}, steady).info().gain == Gain{.db = 30});
    CHECK_THAT(calls(), contains_text(" agc=0 gain=30 "));
}

TEST_CASE_METHOD(Rig, "a retune costs little on a radio that blocks, or silently loses samples") {
    auto& radio =
        open(GENERATE("tone=1,blocking=yes", "tone=1,blocking=yes,keeps=0.5", "tone=1,keeps=0.5"));
    transcribe(radio, 400'000, 8192);
    // A busy machine makes a true backlog now and then, so the cheapest counts.
    std::uint64_t least = UINT64_MAX;
    for (int hop = 0; hop < 10 && least >= 150'000; ++hop) {
        radio.retune({.center_hz = 101e6 + hop * 1e6});
        std::vector<std::byte> slot(20'000);
        std::uint64_t discarded = 0;
        for (ReadResult got; (got = radio.read(slot, short_wait)).status != ReadStatus::ok;)
            discarded += got.samples;
        CHECK(discarded >= 50'000 + 2 * 8192);
        least = std::min(least, discarded);
    }
    CHECK(least < 150'000);
}

TEST_CASE("a steady shortfall is no backlog, though a hold-up on top of it is") {
    using std::chrono::milliseconds;
    const std::uint64_t delivered = GENERATE(9700, 7000, 2500);
    SteadyClock::time_point now;
    Arrears arrears{1e6};
    for (int burst = 0; burst < 3000; ++burst) {
        arrears.note(delivered, now += milliseconds{10});
        if (burst > 450) REQUIRE(arrears.samples(now) < 10'000);
    }
    arrears.note(delivered, now += milliseconds{1000});
    CHECK(arrears.samples(now) == Approx(99 * delivered).epsilon(0.02));
}

TEST_CASE_METHOD(Rig, "the native format is used at its full scale, where an engine reads it") {
    const auto format = [&](const std::string& arguments) {
        const auto& info = open(arguments).info();
        return fmt::format("{} {}", name_of(info.format), info.full_scale);
    };
    CHECK(format("native=CS16,scale=2048") == "cs16 0.0625");
    CHECK(format("native=CS8,scale=128") == "cs8 1");
    CHECK(format("native=CF32,scale=2") == "cf32 2");
    CHECK(format("native=CS12,scale=2048,offers=CF32") == "cf32 1");
    CHECK(format("native=CS16,scale=32768,offers=CF32") == "cf32 1");
    CHECK(format("native=CS16,scale=65536") == "cs16 1");
    CHECK(format("native=CS16,scale=0") == "cs16 1");
    CHECK_THROWS_AS(format("native=S16"), InputError);
}

TEST_CASE_METHOD(Rig, "what the radio lacks is refused, with what it has") {
    const auto refusal = [&](const SoapySettings& settings) -> std::string {
        try {
            open("bare=yes", settings);
        } catch (const InputError& error) {
            return error.what();
        }
        return "none";
    };
    CHECK(refusal({.antenna = "TX"}) == "the radio has no antenna 'TX'; it has RX, LNAW");
    CHECK_THAT(refusal({.gains_db = {{"AMP", 1}}}), contains_text("'AMP'; it has LNA, VGA"));
    CHECK_THAT(refusal({.channel = 2}), contains_text("'channel' 2; it has 2"));
    CHECK_THAT(refusal({.radio = {.gain = Gain{true}}}), contains_text("no automatic gain"));
    CHECK_THAT(refusal({.radio = {.bias_tee = true}}), contains_text("no 'bias_tee'"));
    CHECK(refusal({.radio = {.bias_tee = false}}) == "none");
}

TEST_CASE_METHOD(Rig, "loss is exact where the driver stamps its blocks, and a gap where not") {
    const std::size_t room = GENERATE(1, 70);
    const std::string how = GENERATE("overflow", "abrupt", "silent");
    const bool stamps = GENERATE(true, false);
    CAPTURE(room, how, stamps);
    auto& radio = open("native=CS8,block=50,lose_at=300,lose=12345,loss=" + how +
                       (stamps ? "" : ",stamps=no"));
    const auto got = transcribe(radio, 400, room);
    CHECK(got.events == (stamps            ? "ok 300, gap 12345, ok 100"
                         : how == "silent" ? "ok 400"
                                           : "ok 300, gap 0, ok 100"));
    std::string expected;
    for (int index = 0; index < 400; ++index)
        expected += {static_cast<char>((index < 300 ? index : index + 12345) % 100), '\0'};
    CHECK((got.bytes == expected));
}

TEST_CASE_METHOD(Rig, "stamps that count bytes from buffer to buffer are not taken for loss") {
    const std::size_t room = GENERATE(7, 50);
    auto& radio = open("stamps=bytes,block=50,lose_at=300,lose=100,loss=overflow");
    CHECK(transcribe(radio, 400, room).events == "ok 300, gap 0, ok 100");
}

TEST_CASE("time stamps that jitter or leap are not taken for loss") {
    LossTracker tracker{1e6};
    std::int64_t block = 0;
    const auto next = [&](std::int64_t error_ns) {
        return tracker.before(1000, 1'700'000'000'000'000'000 + 1'000'000 * block++ + error_ns,
                              true);
    };
    for (int count = 0; count < 4; ++count) CHECK_FALSE(next(0));
    CHECK(next(5'000'000) == 5000U);
    SECTION("jitter") {
        CHECK_FALSE(next(4'900'000));
        CHECK_FALSE(next(5'100'000));
    }
    SECTION("a leap") { CHECK_FALSE(next(1'000'000'000'000'000'000)); }
}

TEST_CASE_METHOD(Rig, "a failing driver disconnects with its cause, and can be opened again") {
    auto& radio = open("");
    const auto fail = [&](const char* fault) {
        folder.write("fault", fault);
        return status_of_one_read(radio);
    };
    CHECK(fail("stall") == ReadStatus::timeout);
    CHECK(fail("error") == ReadStatus::disconnected);
    CHECK(radio.problem() == "the driver reports STREAM_ERROR");
    CHECK(fail("throw") == ReadStatus::disconnected);
    CHECK(radio.problem() == "the cable fell out");
    radio.close();
    folder.write("fault", "absent");
    CHECK_THROWS_WITH(radio.open(), contains_text("no fake radio is plugged in"));
    radio.close();
    folder.write("fault", "");
    radio.open();
    CHECK(transcribe(radio, 10, 10).events == "ok 10");

    CHECK_THROWS_WITH(make_source(SoapySettings{"driver=nonesuch"}, {1e6, 100e6})->open(),
                      contains_text("no SoapySDR module"));
}

TEST_CASE("reading a radio allocates nothing") {
    const Rig rig;
    // With no folder, the fake driver allocates nothing either.
    const auto source = make_source(SoapySettings{"driver=fake"}, {1e6, 100e6});
    source->open();
    CHECK(transcribe(*source, 20000, 1000).allocations == 0);
}

TEST_CASE_METHOD(Rig, "a radio starts afresh after a slow engine has been rebuilt for its format") {
    const auto device = "driver=fake,native=CF32,scale=1,tone=1,folder=" + folder.path().string();
    std::vector<SampleFormat> built_for;
    const auto make_slowly = [&](const Job& job, const std::stop_token&) {
        built_for.push_back(job.format);
        std::this_thread::sleep_for(std::chrono::milliseconds{300});
        return make_cpu_engine({}, job);
    };
    const PipelineSettings settings{.name = "slow"};
    const auto analysis = Station{settings, make_source(SoapySettings{device}, {1e4, 100e6})}.add(
        settings, make_slowly, {});
    std::thread capture{[&] { analysis->run(); }};
    const auto restarted = [&] { return calls().find("open=0 open=1") != std::string::npos; };
    for (int waits = 0; waits < 3000 && !restarted(); ++waits)
        std::this_thread::sleep_for(short_wait);
    analysis->stop();
    capture.join();
    CHECK(restarted());
    CHECK(built_for == std::vector{SampleFormat::cs16, SampleFormat::cf32});
}
