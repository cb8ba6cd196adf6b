#include "builders.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/describe.h"
#include "played.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace std::chrono_literals;

namespace {

Recording described(std::string_view content, const char* name = "x.wav") {
    const TemporaryFolder folder;
    Input input{folder.write(name, content)};
    return describe_recording(input);
}

Played from_file(std::string_view content, FileSettings settings = {}, const Tuning& tuning = {}) {
    const TemporaryFolder folder;
    settings.path = folder.write("x.wav", content);
    return play(settings, tuning);
}

/// As a file and through a pipe, it gives those samples and that warning, or none.
void check_gives(std::string_view content, const std::string& samples,
                 const std::string& warning = {}) {
    for (const bool piped : {false, true}) {
        CAPTURE(piped, warning);
        const CapturedLog log;
        const auto played = piped ? play({Pipe{content}.path()}) : from_file(content);
        CHECK(played.bytes == samples);
        CHECK(played.first_info.sample_rate_hz == 48'000);
        if (!piped) CHECK(played.first_info.samples == played.samples);
        if (warning.empty())
            CHECK(log.text().empty());
        else
            CHECK_THAT(log.text(), contains_text(warning));
    }
}

std::string start_of(const Recording& recording) {
    return format_time(recording.facts.start_time_ns.value().value);
}

}  // namespace

TEST_CASE("every WAV encoding is recognised") {
    const bool extensible = GENERATE(false, true);
    const bool big = GENERATE(false, true);
    CAPTURE(extensible, big);
    const auto format = [&](int channels, int bits, int tag) {
        const auto recording =
            described(wav(ramp(24), {channels, bits, tag, 96'000, extensible, big}));
        CHECK(recording.facts.sample_rate_hz.value().value == 96'000);
        CHECK(recording.samples.value().value == 96U / (channels * bits / 8));
        return name_of(recording.facts.format.value().value);
    };
    const std::string order = big ? "_be" : "";
    CHECK(format(2, 8, 1) == "cu8");
    CHECK(format(2, 16, 1) == "cs16" + order);
    CHECK(format(2, 24, 1) == "cs24" + order);
    CHECK(format(2, 32, 1) == "cs32" + order);
    CHECK(format(2, 32, 3) == "cf32" + order);
    CHECK(format(2, 64, 3) == "cf64" + order);
    CHECK(format(1, 16, 1) == "rs16" + order);
}

TEST_CASE("a WAV's channels are pairs of I and Q unless something says otherwise") {
    CHECK(described(wav(ramp(24), {.channels = 4})).channels == 2);
    CHECK(described(wav(ramp(24), {.channels = 3})).channels == 3);
    const auto sound = described(wav(ramp(24)), "SDRSharp_20240517_093000Z_7100000Hz_AF.wav");
    CHECK((sound.channels == 2 && sound.facts.format.value().value.real));

    CHECK(from_file(wav(ramp(2), {.channels = 4}), {.channel = 1}).bytes == ramp(1, 2));
    const auto right = from_file(wav(ramp(1)), {.format = parse_sample_type("rs16"), .channel = 1});
    CHECK(scaled(right) == std::vector{-1 / 32768.0, 0.0});
}

TEST_CASE("only the data chunks of a WAV are samples") {
    const auto format = format_chunk();
    const auto data = chunk("data", ramp(300));
    check_gives(wav(ramp(300)), ramp(300));
    check_gives(riff(chunk("JUNK", std::string(701, 'j')) + format + data), ramp(300));
    check_gives(riff(format + "note" + number(3, 4) + "odd" + data), ramp(300));
    check_gives(riff(format + data + chunk("LIST", "INFOx") + chunk("whim", "12")), ramp(300));
    check_gives(rf64_header(1200) + ramp(300) + chunk("id3 ", "tags"), ramp(300));

    auto kiwi = format;
    for (int first = 1; first <= 300; first += 30)
        kiwi += chunk("kiwi", number(first, 10)) + chunk("data", ramp(30, first));
    check_gives(riff(kiwi), ramp(300));
    CHECK(from_file(riff(kiwi)).events.empty());

    const auto debris = wav(ramp(300)) + std::string(100, '\x7f');
    CHECK(play({Pipe{debris}.path()}).bytes == ramp(300));
    CHECK(described(debris).samples.value().value == 300);
    CHECK_THAT(described(debris).warnings.at(0), contains_text("100 bytes"));
}

TEST_CASE("a WAV with a wrong size field gives every sample") {
    const auto claiming = [](std::uint64_t size, const std::string& samples) {
        return riff(format_chunk() + chunk("data", "", size)) + samples;
    };
    check_gives(claiming(0xFFFF'FFFF, ramp(300)), ramp(300));
    check_gives(claiming(5000, ramp(300)), ramp(300), "truncated");
    check_gives(claiming(5000, ramp(300) + "x"), ramp(300), "truncated");
    for (const auto& unfinished : {claiming(0, ramp(300)), rf64_header(0) + ramp(300)}) {
        CHECK(from_file(unfinished).bytes == ramp(300));
        CHECK(play({Pipe{unfinished}.path()}).bytes == ramp(300));
        CHECK_THAT(described(unfinished).warnings.at(0), contains_text("not finished"));
    }
    CHECK_THROWS_WITH(from_file(claiming(0, chunk("LIST", "INFO"))),
                      contains_text("no whole sample"));

    // On a pipe, this is how a size that wrapped looks; it need not even be of whole samples.
    const CapturedLog log;
    CHECK(play({Pipe{claiming(1002, ramp(30'000))}.path()}).bytes == ramp(30'000));
    CHECK_THAT(log.text(), contains_text("beyond the size"));
}

TEST_CASE("a WAV on a pipe waits between chunks, and is never read as raw samples") {
    Pipe pipe;
    const auto source = make_source(FileSettings{pipe.path(), parse_sample_type("cs16")}, {1000});
    std::array<std::byte, 4096> room{};
    CHECK(source->read(room, 1ms).status == ReadStatus::timeout);
    pipe.write(wav(ramp(300), {}, binary_auxi(7'100'000)));
    CHECK(source->read(room, 1s).status == ReadStatus::changed);
    CHECK((source->info().center_hz == 7.1e6 && source->info().sample_rate_hz == 1000));
    CHECK(play(*source, 300).bytes == ramp(300));
    pipe.write("da");
    CHECK(source->read(room, 1ms).status == ReadStatus::timeout);
    pipe.write(chunk("data", ramp(5, 301)).substr(2));
    pipe.end();
    CHECK(play(*source).bytes == ramp(5, 301));
}

TEST_CASE("the centre and start come from auxi or rcvr, then from the name") {
    auto recording = described(wav(ramp(9), {}, binary_auxi(4'000'000'000)), "x_100M_250k.wav");
    CHECK(recording.facts.center_hz.value().value == 4e9);
    CHECK(recording.facts.sample_rate_hz.value().value == 48'000);
    CHECK(start_of(recording) == "2024-05-17T09:30:00.250Z");

    // Local time, and a centre that wrapped.
    recording = described(wav(ramp(9), {}, binary_auxi(1'505'032'704, 11)),
                          "HDSDR_20240517_093000Z_5800000kHz_RF.wav");
    CHECK(recording.facts.center_hz.value().value == 5.8e9);
    CHECK(start_of(recording) == "2024-05-17T09:30:00.250Z");

    const std::string xml =
        R"(<?xml version="1.0"?><SDR-XML-Root><Definition RadioCenterFreq="5800000000" )";
    const auto perseus = number(7'100'000, 4) + number(2, 4) + number(1'715'938'200, 4);
    for (const auto& [extra, center] :
         {std::pair{chunk("auxi", utf16(xml + R"(UTCSeconds="1715938200"/>)")), 5.8e9},
          {chunk("auxi", xml + R"(CurrentTimeUTC="17-05-2024 09:30:00"/>)"), 5.8e9},
          {chunk("rcvr", perseus), 7.1e6}}) {
        const auto content = riff(format_chunk() + chunk("data", ramp(9)) + extra);
        CHECK(from_file(content).first_info.center_hz == center);
        CHECK(start_of(described(content)) == "2024-05-17T09:30:00Z");
    }

    CHECK(described(wav(ramp(9), {}, binary_auxi(0)), "x_100M.wav").facts.center_hz.value().value ==
          100e6);
    CHECK_FALSE(described(wav(ramp(9)), "tone-48000Hz.wav").facts.center_hz);
}

TEST_CASE("only a name in UTC gives an auxi chunk its zone, and another time gets a warning") {
    const auto content = wav(ramp(9), {}, binary_auxi(7'100'000));
    for (const auto& [name, warnings] : {std::pair{"SDRuno_20240517_093000_7100kHz.wav", 0U},
                                         {"SDRuno_20240517_113000_7100kHz.wav", 1U},
                                         {"HDSDR_20240517_091100Z_7100kHz_RF.wav", 1U},
                                         {"20240517_082952.wav", 1U}}) {
        CAPTURE(name);
        const auto recording = described(content, name);
        CHECK(start_of(recording) == "2024-05-17T09:30:00.250Z");
        CHECK(recording.warnings.size() == warnings);
    }
    CHECK_THAT(described(content, "20240517_082952.wav").warnings.at(0),
               contains_text("2024-05-17T08:29:52 in its name"));
}

TEST_CASE("24 bits in 4 bytes are the low ones in a plain WAV, and the high ones if extensible") {
    const auto padded = [](const std::string& samples, bool extensible) {
        auto content = wav(samples, {.bits = 32, .extensible = extensible});
        return content.replace(34, 2, number(24, 2));
    };
    const std::vector halves{0.5, -0.5};
    const auto high = number(0x4000'0000, 4) + number(0xC000'0000, 4);
    // Drivers fill the top byte with the sign or with zeros.
    for (const auto negative : {0xFFC0'0000U, 0x00C0'0000U})
        CHECK(scaled(from_file(padded(number(0x40'0000, 4) + number(negative, 4), false))) ==
              halves);
    CHECK(scaled(from_file(padded(high, true))) == halves);
    CHECK(scaled(from_file(padded(high, false), {.format = parse_sample_type("cs32")})) == halves);
    const auto recording = described(padded(high, false));
    CHECK(recording.facts.format.value().value == parse_sample_type("cs24in32"));
    CHECK(name_of(recording.facts.format.value().value) == "cs24in32");
    CHECK_THAT(recording.warnings.at(0), contains_text("set 'format' to cs32"));
}

TEST_CASE("a WAV that cannot be read is refused with the cause, and the settings can mend it") {
    const auto no_rate = wav(ramp(9), {.rate = 0});
    CHECK_THROWS_WITH(from_file(no_rate), contains_text("set 'sample_rate'"));
    CHECK(from_file(no_rate, {}, {1000}).bytes == ramp(9));
    const auto adpcm = wav(ramp(9), {.tag = 2});
    CHECK_THROWS_WITH(from_file(adpcm), contains_text("encoding 0x2"));
    CHECK(from_file(adpcm, {.format = parse_sample_type("cs16")}).bytes == ramp(9));

    CHECK_THROWS_WITH(from_file(wav(ramp(9), {.channels = 0})), contains_text("0 channels"));
    CHECK_THROWS_WITH(from_file(riff(chunk("data", ramp(9)))), contains_text("no 'fmt '"));
    CHECK_THROWS_WITH(from_file(riff(chunk("JUNK", "", 0xFFFF'FFF0))), contains_text("damaged"));
    CHECK_THROWS_WITH(from_file("RIFF....AVI LIST"), contains_text("not a WAV"));
    for (std::size_t size = 4; size < 44; ++size)
        CHECK_THROWS_WITH(from_file(wav(ramp(9)).substr(0, size)), contains_text("truncated"));
}
