// Debian's own SoapySDR modules, over stand-ins for the vendors' libraries.

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "sources/live/soapy_radio.h"
#include "support/catch.h"
#include "support/temporary_folder.h"
#include "transcript.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

constexpr std::size_t hackrf_buffer = 131'072;

void load_modules() {
    static const TemporaryFolder folder;
    static bool loaded = false;
    if (loaded) return;
    // Without the stand-ins, a real radio would be taken.
    for (const char* fake : {FAKE_AIRSPY, FAKE_HACKRF, FAKE_RTLSDR})
        REQUIRE(::dlopen(fake, RTLD_NOW | RTLD_GLOBAL));
    for (const char* name : {"libairspySupport.so", "libHackRFSupport.so", "librtlsdrSupport.so"}) {
        const auto module = std::filesystem::path{SYSTEM_MODULES} / name;
        INFO(module << " is missing: run scripts/test");
        REQUIRE(exists(module));
        create_symlink(module, folder.path() / name);
    }
    ::setenv("SOAPY_SDR_ROOT", folder.path().c_str(), 1);
    ::setenv("SOAPY_SDR_PLUGIN_PATH", folder.path().c_str(), 1);
    loaded = true;
}

template <class Function>
Function* from_fake(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

struct Rig {
    Rig() {
        load_modules();
        ::setenv("FAKE_RTLSDR_CALLS", (folder.path() / "calls").c_str(), 1);
        plug(rtl::Tuner::r820t);
    }

    /// The module remembers each serial's tuner.
    static void plug(rtl::Tuner tuner) {
        const auto number = std::to_string(static_cast<int>(tuner));
        ::setenv("FAKE_RTLSDR_TUNER", number.c_str(), 1);
        ::setenv("FAKE_RTLSDR_SERIALS", number.c_str(), 1);
    }

    const StreamInfo& open(const SoapySettings& settings, const Tuning& tuning = {2.5e6, 100e6}) {
        source.reset();
        folder.write("calls", "");
        source = make_source(settings, tuning);
        source->open();
        return source->info();
    }

    std::optional<Gain> gain_for(const char* device, double db) {
        return open({device, {.gain = Gain{.db = db}}}).gain;
    }

    std::string calls() const {
        std::ifstream file{folder.path() / "calls"};
        std::string all = " ";
        for (std::string line; file >> line;) all += line + " ";
        return all;
    }

    TemporaryFolder folder;
    std::unique_ptr<Source> source;
};

constexpr Gain db(double value) { return {.db = value}; }

}  // namespace

TEST_CASE_METHOD(Rig, "an Airspy has only the rates that it lists, and clips at half scale") {
    CHECK_THROWS_WITH(open({"driver=airspy"}, {2.4e6, 434e6}),
                      "the radio has no 'sample_rate' of 2.4 MS/s; it has 2.5 MS/s, 10 MS/s");
    CHECK(open({"driver=airspy"}).clip_level == 0.5);
    source.reset();
    const auto rates = soapy::listed_rates("driver=airspy");
    CHECK(rates.hz == std::vector{2.5e6, 10e6});
    CHECK(rates.exclusive);
}

TEST_CASE_METHOD(Rig, "a HackRF takes a rate that it does not list") {
    CHECK_FALSE(soapy::listed_rates("driver=hackrf").exclusive);
    const auto& info = open({"driver=hackrf"}, {2.4e6, 434e6});
    CHECK(info.sample_rate_hz == 2.4e6);
    CHECK(info.clip_level == 1);
    // Or the loss of a twentieth at 20 MS/s would pass for a wrong rate.
    CHECK(info.usual_rates_hz.empty());
}

TEST_CASE_METHOD(Rig, "a radio is opened by one source at a time, under whatever name") {
    open({"driver=rtlsdr"});
    const auto second = make_source(SoapySettings{"driver=rtlsdr,serial=5"}, {1.024e6, 200e6});
    CHECK_THROWS_AS(second->open(), SourceRefused);
    CHECK_THAT(calls(), !contains_text("frequency=200000000"));
    CHECK(transcribe(*source, 10, 10).events == "ok 10");

    source->close();
    second->open();
    // The first has had a radio, so it waits for one.
    CHECK_THROWS_AS(source->open(), soapy::RadioInUse);
}

TEST_CASE_METHOD(Rig, "a HackRF's transfer that ends between partial reads comes in its turn") {
    open({"driver=hackrf"});
    const auto deliver = from_fake<void(int)>("fake_hackrf_deliver");
    deliver(1);
    for (char turn = 1; turn < 40; ++turn) {
        auto bytes = transcribe(*source, 1000, 1000).bytes;
        deliver(turn + 1);
        const auto rest = transcribe(*source, hackrf_buffer - 1000, 50'000);
        bytes += rest.bytes;
        REQUIRE((bytes == std::string(2 * hackrf_buffer, turn)));
        CHECK(rest.allocations == 0);
    }
}

TEST_CASE_METHOD(Rig, "a place that a HackRF's ring skips is lost, and not delivered again") {
    const auto& api = soapy::library();
    const soapy::Device device{"driver=hackrf", 0};
    auto* const stream = api.setupStream(device.get(), SOAPY_SDR_RX, "CS8", nullptr, 0, nullptr);
    soapy::DriverBuffers buffers{device.get(), stream, device.driver().buffers};
    REQUIRE(api.activateStream(device.get(), stream, 0, 0, 0) == 0);
    const auto deliver = from_fake<void(int)>("fake_hackrf_deliver");
    std::vector<std::byte> slot(2 * hackrf_buffer);
    for (int turn = GENERATE(0, 20); turn > 0; --turn) {
        deliver(1);
        REQUIRE(buffers.read(slot, 0).samples == hackrf_buffer);
    }

    deliver(2);
    std::size_t handle = 0;
    const void* start = nullptr;
    soapy::Block held;
    api.acquireReadBuffer(device.get(), stream, &handle, &start, &held.flags, &held.time_ns, 0);
    deliver(3);
    api.releaseReadBuffer(device.get(), stream, handle);
    deliver(4);

    const auto skipped = buffers.read(slot, 0);
    CHECK(skipped.samples == 0);
    CHECK(skipped.lost == hackrf_buffer);
    CHECK(buffers.read(slot, 0).samples == hackrf_buffer);
    CHECK((slot == std::vector(slot.size(), std::byte{4})));
    api.closeStream(device.get(), stream);
}

TEST_CASE_METHOD(Rig, "a setting among the device's arguments is written, and sets the reach") {
    const Tuning short_wave{2.4e6, 3e6, {{3e6, 6e6}}};
    open({"driver=rtlsdr, direct_samp=2"}, short_wave);
    CHECK_THAT(calls(), contains_text(" direct_sampling=2 "));
    CHECK_THROWS_WITH(open({"driver=rtlsdr,direct_samp=0"}, short_wave),
                      contains_text("tunes only from 24 MHz"));
    CHECK_THROWS_WITH(open({"driver=rtlsdr,direct_samp=2"}), contains_text("to 28.8 MHz"));
    CHECK_NOTHROW(open({"driver=rtlsdr"}, {2.4e6, 24e6, {{24e6, 1766e6}}}));
}

TEST_CASE_METHOD(Rig, "a frequency at which the tuner cannot lock is refused") {
    CHECK_THROWS_WITH(open({"driver=rtlsdr"}, {2.4e6, 7e6}), contains_text("direct_samp: 2"));
    CHECK_THROWS_AS(open({"driver=airspy"}, {2.5e6, 2.4e9}), InputError);
    open({"driver=rtlsdr"});
    CHECK_THROWS_AS(source->retune({.center_hz = 2.4e9, .gain = db(10)}), InputError);
    CHECK_THAT(calls(), !contains_text("gain="));
    CHECK(source->info().center_hz == 100e6);
}

TEST_CASE_METHOD(Rig, "offset tuning is never sent to an R82xx") {
    const auto tuner = GENERATE(rtl::Tuner::r820t, rtl::Tuner::r828d, rtl::Tuner::e4000);
    plug(tuner);
    open(
        {.device = "driver=rtlsdr,offset_tune=true", .driver_settings = {{"Offset_Tune", "true"}}});
    CHECK((calls().find("offset_tuning") != std::string::npos) == (tuner == rtl::Tuner::e4000));
}

TEST_CASE_METHOD(Rig, "a stick is sent the gain that was asked for, and reports the one it has") {
    CHECK(gain_for("driver=rtlsdr", 30) == db(32.8));
    // A calibration holds for what this sends.
    CHECK_THAT(calls(), contains_text(" manual_gain=1 gain=300 "));
    CHECK(source->retune({.gain = db(43.9)}).gain == db(43.4));
    CHECK(source->retune({.center_hz = 101e6}).gain == db(43.4));
    CHECK(source->info().gain == db(43.4));
    CHECK(source->retune({.gain = Gain{true}}).gain == Gain{true});
    CHECK(gain_for("driver=rtlsdr", 60) == db(49.6));
    CHECK(open({"driver=rtlsdr"}).gain == std::nullopt);
    CHECK(open({"driver=rtlsdr,digital_agc=true", {.gain = db(30)}}).gain == Gain{true});

    plug(rtl::Tuner::e4000);
    CHECK(open({.device = "driver=rtlsdr", .gains_db = {{"tuner", 29}}}).gain == db(29));
    CHECK(open({.device = "driver=rtlsdr", .gains_db = {{"tuner", 30}}}).gain == std::nullopt);
    // What the IF stages leave over for the tuner depends on memory that the module never sets.
    open({"driver=rtlsdr"});
    int known = 0;
    for (int asked = 0; asked < 100; ++asked) {
        const auto reported = source->retune({.gain = db(asked)}).gain;
        const auto all = calls();
        const int sent = std::stoi(all.substr(all.rfind(" gain=") + 6));
        const bool taken = std::ranges::count(rtl::facts_of(rtl::Tuner::e4000).gains, sent) > 0;
        CHECK(reported == (taken ? std::optional{db(sent / 10.0)} : std::nullopt));
        known += taken;
    }
    CHECK(known > 5);
}

TEST_CASE_METHOD(Rig, "a HackRF reports the gain that its stages have") {
    const auto real_db = from_fake<int()>("fake_hackrf_gain");
    CHECK(gain_for("driver=hackrf", 30) == db(26));
    for (int asked = 0; asked <= 110; ++asked) {
        const auto reported = source->retune({.gain = db(asked)}).gain;
        CHECK(reported == db(real_db()));
    }
    CHECK(open({.device = "driver=hackrf", .gains_db = {{"LNA", 30}, {"VGA", 21}}}).gain == db(44));
    CHECK(open({.device = "driver=hackrf", .gains_db = {{"LNA", 24}}}).gain == std::nullopt);
}

TEST_CASE_METHOD(Rig, "the fraction of a ppm that a stick drops is carried") {
    const auto& info = open({"driver=rtlsdr", {.ppm = 0.4}}, {2e6, 1e9});
    CHECK_THAT(calls(), contains_text(" ppm=0 rate=2000000 frequency=999999600 "));
    CHECK(info.center_hz == 1e9);
    CHECK(info.sample_rate_hz == Approx(2'000'000.8).epsilon(1e-12));
    open({"driver=rtlsdr", {.ppm = 0.9}}, {2e6, 1e9});
    CHECK_THAT(calls(), contains_text(" ppm=1 rate=2000000 frequency=1000000100 "));
}

TEST_CASE_METHOD(Rig, "a radio that needs a steady gain and names none is set to mid-range") {
    const Tuning steady{.sample_rate_hz = 2.5e6, .center_hz = 100e6, .wants_steady_gain = true};
    CHECK(open({"driver=rtlsdr"}, steady).gain == db(25.4));
    CHECK_THAT(calls(), contains_text(" manual_gain=1 gain=250 "));
    CHECK(open({"driver=rtlsdr", {.gain = Gain{true}}}, steady).gain == Gain{true});
    CHECK(open({.device = "driver=rtlsdr", .gains_db = {{"TUNER", 7}}}, steady).gain == db(7.7));
    open({"driver=rtlsdr,digital_agc=true"}, steady);
    CHECK_THAT(calls(), !contains_text("gain="));
    CHECK(open({"driver=airspy"}, steady).gain == db(23));
    CHECK(open({"driver=hackrf"}, steady).gain == db(58));
    CHECK(from_fake<int()>("fake_hackrf_gain")() == 58);
    plug(rtl::Tuner::e4000);
    CHECK(open({"driver=rtlsdr"}, steady).gain == db(19));
}
