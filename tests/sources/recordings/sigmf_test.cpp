#include <fmt/core.h>

#include "builders.h"
#include "formats/recordings/describe.h"
#include "formats/recordings/sigmf_metadata.h"
#include "played.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

constexpr std::int64_t start_ns = 1'715'938'200 * second_ns;
constexpr std::int64_t ms = 1'000'000;

std::string capture(int sample_start, std::string_view seconds, double frequency,
                    std::string_view more = {}) {
    return fmt::format(
        R"({{"core:sample_start": {}, "core:datetime": "2024-05-17T09:30:{}Z", "core:frequency": {}{}}})",
        sample_start, seconds, frequency, more);
}

Played from_pair(std::string_view meta, std::string_view data, FileSettings settings = {},
                 const Tuning& tuning = {}, std::uint64_t most = 100'000) {
    const TemporaryFolder folder;
    folder.write("x.sigmf-data", data);
    settings.path = folder.write("x.sigmf-meta", meta);
    return play(*make_source(settings, tuning), most);
}

Played from_archive(std::string_view archive, const std::string& recording = {}) {
    const TemporaryFolder folder;
    return play({.path = folder.write("x.sigmf", archive), .recording = recording});
}

/// "100: lost 50; 200: 2000 Hz at 250 ms; "
std::string story(const Played& played) {
    std::string text;
    for (const auto& [at, lost, info] : played.events)
        text += lost ? fmt::format("{}: lost {}; ", at, lost)
                     : fmt::format("{}: {} Hz at {} ms; ", at, info.center_hz,
                                   (info.start_time_ns.value_or(start_ns) - start_ns) / ms);
    return text;
}

SigmfMetadata parsed(std::string text) { return parse_sigmf_metadata(std::move(text), "'x'", {}); }

}  // namespace

TEST_CASE("a SigMF pair opens by either file or by its stem, in any letter case") {
    const TemporaryFolder folder;
    const auto meta = folder.write("año 1.5.SigMF-Meta", sigmf_meta(capture(0, "00.25", 5.8e9)));
    const auto data = folder.write("año 1.5.SIGMF-DATA", ramp(100));
    for (const auto& path : {meta, data, folder.path() / "año 1.5"}) {
        const auto played = play({path});
        CHECK(played.bytes == ramp(100));
        CHECK((played.first_info.sample_rate_hz == 1000 && played.first_info.center_hz == 5.8e9));
        CHECK(played.first_info.start_time_ns == start_ns + 250 * ms);
    }
}

TEST_CASE("captures are reported only where something changes") {
    const auto story_of = [](const std::string& later,
                             const std::string& first = capture(0, "00.000", 1)) {
        const auto played = from_pair(sigmf_meta(first + "," + later), ramp(300));
        CHECK(played.bytes == ramp(300));
        return story(played);
    };
    CHECK(story_of(capture(100, "00.100", 1)).empty());
    CHECK(story_of(capture(100, "00", 1)).empty());
    CHECK(story_of(R"({"core:sample_start": 100})").empty());
    CHECK(story_of(capture(300, "09", 2) + "," + capture(999, "10", 3)).empty());
    CHECK(story_of(capture(100, "00.100", 2)) == "100: 2 Hz at 100 ms; ");
    CHECK(story_of(capture(100, "05", 1)) == "100: 1 Hz at 5000 ms; ");
    CHECK(story_of(capture(100, "00.1", 2) + "," + capture(100, "00.1", 1)).empty());
    CHECK(story_of(capture(200, "00.2", 3) + "," + capture(100, "00.1", 2)) ==
          "100: 2 Hz at 100 ms; 200: 3 Hz at 200 ms; ");
    CHECK(story_of(capture(100, "01", 2), capture(0, "30", 1)) == "100: 2 Hz at 30100 ms; ");

    CHECK(story_of(capture(100, "00.150", 1, R"(, "core:global_index": 150)")) == "100: lost 50; ");
    CHECK(story_of(capture(100, "00.150", 2, R"(, "core:global_index": 1715938200000000151)"),
                   capture(0, "00", 1, R"(, "core:global_index": 1715938200000000001)")) ==
          "100: lost 50; 100: 2 Hz at 150 ms; ");
    CHECK(story_of(capture(100, "00.1", 1, R"(, "core:global_index": 7)")).empty());
}

TEST_CASE("a capture may have a rate of its own, and time runs at each") {
    const auto meta = sigmf_meta(capture(0, "00", 1) + R"(,
        {"core:sample_start": 100, "sdrangel:sample_rate": 100},)" +
                                 capture(200, "01.100", 1) + "," + capture(250, "03", 1));
    const auto played = from_pair(meta, ramp(300), {.loop = true}, {}, 450);
    CHECK(
        story(played) ==
        "100: 1 Hz at 100 ms; 250: 1 Hz at 3000 ms; 300: 1 Hz at 3500 ms; 400: 1 Hz at 3600 ms; ");
    std::vector<double> rates;
    for (const auto& event : played.events) rates.push_back(event.info.sample_rate_hz);
    CHECK(rates == std::vector<double>{100, 100, 1000, 100});

    const CapturedLog log;
    CHECK(from_pair(meta, ramp(200), {}, {.sample_rate_hz = 7}).events.empty());
    CHECK_THAT(log.text(), contains_text("several rates"));
}

TEST_CASE("time goes on forwards through a loop of captures") {
    const auto meta = sigmf_meta(capture(0, "00", 1) + "," +
                                 capture(100, "02", 2, R"(, "core:global_index": 130)"));
    CHECK(story(from_pair(meta, ramp(200), {.loop = true}, {}, 450)) ==
          "100: lost 30; 100: 2 Hz at 2000 ms; 200: 1 Hz at 2100 ms; "
          "300: lost 30; 300: 2 Hz at 4100 ms; 400: 1 Hz at 4200 ms; ");
    CHECK(from_pair(sigmf_meta(capture(0, "00", 1)), ramp(200), {.loop = true}).events.empty());
    CHECK(story(from_pair(meta, ramp(200), {.start_time_ns = start_ns + 7 * ms},
                          {.center_hz = 9})) == "100: lost 30; 100: 9 Hz at 2007 ms; ");

    const auto century =
        sigmf_meta(capture(0, "00", 1) +
                   R"(, {"core:sample_start": 1, "core:datetime": "2124-01-01T00:00:00Z"})");
    CHECK(from_pair(century, ramp(2), {.loop = true}, {}, 40).events.back().info.start_time_ns ==
          latest_time_ns);
}

TEST_CASE("the first sample's time is found wherever the first capture starts") {
    CHECK(from_pair(sigmf_meta(capture(100, "01", 1)), ramp(200)).first_info.start_time_ns ==
          start_ns + 900 * ms);
    for (const int base : {0, 5000}) {
        const auto captures = capture(base, "00", 1) + "," + capture(base + 100, "00.1", 2);
        CHECK(story(from_pair(sigmf_meta(captures, R"(, "core:offset": 5000)"), ramp(200))) ==
              "100: 2 Hz at 100 ms; ");
    }
}

TEST_CASE("loss is counted from the first capture, wherever its index starts") {
    const auto story_of = [](std::string_view captures, std::string_view global = {}) {
        return story(from_pair(sigmf_meta(captures, global), ramp(300)));
    };
    const auto indexed = [](int start, std::uint64_t index) {
        return fmt::format(R"({{"core:sample_start": {}, "core:global_index": {}}})", start, index);
    };
    const std::string offset = R"(, "core:offset": 1000000)";
    const std::string lost = "200: lost 100; ";
    CHECK(story_of(R"({"core:sample_start": 1000000},)" + indexed(1'000'200, 1'000'300), offset) ==
          lost);
    CHECK(story_of(R"({"core:sample_start": 0},)" + indexed(200, 1'000'300), offset) == lost);
    CHECK(story_of(R"({"core:sample_start": 0},)" + indexed(200, 300), offset) == lost);
    CHECK(story_of(indexed(100, 5'000'000'100)).empty());
    CHECK(story_of(indexed(100, 5'000'000'100) + "," + indexed(200, 5'000'000'300)) == lost);
}

TEST_CASE("unreadable metadata stops only a .sigmf-data file") {
    const TemporaryFolder folder;
    folder.write("m.sigmf-meta", GENERATE("", "{", "[]"));
    const CapturedLog log;
    CHECK(play({folder.write("m.wav", wav(ramp(9)))}).bytes == ramp(9));
    CHECK_THAT(log.text(), contains_text("read without") && contains_text("m.sigmf-meta"));
    CHECK_THROWS_WITH(play({folder.write("m.sigmf-data", ramp(9))}), contains_text("m.sigmf-meta"));
}

TEST_CASE("headers, trailers and other channels of a dataset are not samples") {
    const TemporaryFolder folder;
    const auto data =
        folder.write("x.dat", "head!" + ramp(100) + "mid" + ramp(100, 101) + "trailer");
    const auto meta = folder.write(
        "x.sigmf-meta", sigmf_meta(R"({"core:sample_start": 0, "core:header_bytes": 5},
                      {"core:sample_start": 100, "core:header_bytes": 3})",
                                   R"(, "core:dataset": "x.dat", "core:trailing_bytes": 7)"));
    for (const auto& path : {meta, data}) {
        const auto played = play({path});
        CHECK(played.bytes == ramp(200));
        CHECK(played.events.empty());
    }
    const auto two = sigmf_meta({}, R"(, "core:num_channels": 2)");
    CHECK(from_pair(two, ramp(4), {.channel = 1}).bytes == ramp(1, 2) + ramp(1, 4));

    const CapturedLog log;
    CHECK(from_pair(two, ramp(5)).bytes == ramp(1, 1) + ramp(1, 3));
    CHECK_THAT(log.text(), contains_text("truncated") && contains_text("'channel' chooses"));
}

TEST_CASE("metadata reads as people save it") {
    const auto global = [](std::string_view members) {
        return fmt::format("{{\"global\": {{{}}}}} \r\n", members);
    };
    const std::string plain = R"("core:datatype": "cf32_le", "core:sample_rate": 2400000)";
    for (const auto& text :
         {global(plain), "\xEF\xBB\xBF" + global(plain), "\xFF\xFE" + utf16(global(plain)),
          global(R"("core:datatype": " CF32_LE ", "core:sample_rate": "2.4 MS/s")"),
          global(R"("Core:Datatype": "cf32", "core:sample_rate": 2.4e6, "core:num_channels": "1")"),
          global(plain + ", \"core:author\": \"Ren\u00e9\""), global(plain + " // a comment\n"),
          global(plain + R"(, "x:snr": [NaN, -Infinity], "x:note": "\"NaN", "core:offset": null)"),
          global(plain +
                 R"(, "x:other": {"core:sample_rate": 1, "global": {"core:datatype": 0}})")}) {
        CAPTURE(text);
        CHECK(parsed(text).type == parse_sample_type("cf32"));
        CHECK(parsed(text).sample_rate_hz == 2.4e6);
    }
}

TEST_CASE("bad metadata is refused with its cause") {
    const auto refuses = [](const std::string& meta, const char* cause) {
        CHECK_THROWS_WITH(from_pair(meta, ramp(9)),
                          contains_text("x.sigmf-") && contains_text(cause));
    };
    refuses(" \n", "is empty");
    refuses("```json\n" + sigmf_meta(), "Markdown fence");
    refuses("[1]", "no 'global'");
    refuses(sigmf_meta().substr(0, 40), "truncated");
    refuses(sigmf_meta(R"({"core:frequency": 433,92})"), "line 2: a number has a comma");
    refuses(sigmf_meta(R"({"core:frequency": "433,92M"})"), "decimal comma");
    refuses(sigmf_meta("{},"), "a comma follows the last item");
    refuses(sigmf_meta("{}, {}"), "no core:sample_start");
    refuses(sigmf_meta(R"({"core:sample_start": -1})"), "out of range");
    refuses(sigmf_meta({}, ", \"core:author\": \"Ren\xE9\""),
            "has the byte 0xe9; save it as UTF-8");
    refuses(utf16(sigmf_meta()), "UTF-16 without a byte-order mark");
    refuses(sigmf_meta(R"({"core:header_bytes": 18446744073709551615})"), "no whole sample");
    refuses(sigmf_meta({}, R"(, "core:num_channels": 4294967297)"), "core:num_channels");
    refuses(sigmf_meta({}, R"(, "core:dataset": "../x.dat")"), "not just a file's name");
    refuses(sigmf_meta({}, ", \"x\": " + std::string(100'000, '[')), "levels deep");
    refuses(R"({"global": {"core:datatype": "ci16_le"}})", "set 'sample_rate'");
    refuses(R"({"global": {"core:sample_rate": 1}})", "set 'format'");
    for (const std::string rate : {"0", "-1", "1e300", "NaN", "\"inf\"", "[1]", "true"}) {
        const auto meta =
            R"({"global": {"core:datatype": "ci16_le", "core:sample_rate": )" + rate + "}}";
        refuses(meta, "bad core:sample_rate");
        CHECK(from_pair(meta, ramp(9), {}, {1000}).bytes == ramp(9));
    }

    const TemporaryFolder folder;
    CHECK_THROWS_WITH(play({folder.write("a.sigmf-meta", sigmf_meta())}),
                      contains_text("a.sigmf-data"));
    const auto alone =
        folder.write("b.sigmf-meta", sigmf_meta({}, R"(, "core:metadata_only": true)"));
    CHECK_THROWS_WITH(play({alone}), contains_text("metadata only"));
    std::filesystem::resize_file(alone, (64 << 20) + 1);
    CHECK_THROWS_WITH(play({alone}), contains_text("64 MiB"));
}

TEST_CASE("an archive gives the recording that is asked for") {
    const auto deep = std::string(120, 'd') + "/c";
    const auto archive =
        tar_entry("./a/", "", '5') + tar_entry("./a/._a.sigmf-meta", "shadow") +
        tar_entry("./a/a.sigmf-data", ramp(200)) + tar_entry("./a/a.sigmf-meta", sigmf_meta()) +
        tar_entry("README", "notes") + tar_entry("b.sigmf-meta", sigmf_meta()) +
        tar_entry("b.sigmf-data", ramp(300, 7)) + pax_entry("path", deep + ".sigmf-meta") +
        tar_entry("cut", sigmf_meta()) + tar_entry("@LongLink", deep + ".sigmf-data", 'L') +
        tar_entry("cut", ramp(9, 3)) + std::string(1024, '\0');
    const CapturedLog log;
    CHECK(from_archive(archive, "b").bytes == ramp(300, 7));
    CHECK(from_archive(archive, "a/a.sigmf-meta").bytes == ramp(200));
    CHECK(from_archive(archive, "c").bytes == ramp(9, 3));
    CHECK(play({.path = Pipe{archive}.path(), .recording = "b"}).bytes == ramp(300, 7));
    CHECK(log.text().empty());
    CHECK(from_archive(archive).bytes == ramp(200));
    CHECK_THAT(log.text(), contains_text("holds 3 recordings"));

    CHECK_THROWS_WITH(from_archive(archive, "z"), contains_text("one of 'a/a', 'b'"));
    CHECK_THROWS_WITH(play({Pipe{archive}.path()}), contains_text("cannot be read from a pipe"));
}

TEST_CASE("a damaged archive gives what it has, or says why it cannot") {
    const auto meta = tar_entry("a.sigmf-meta", sigmf_meta());
    const auto cut = meta + tar_header("a.sigmf-data", std::uint64_t{1} << 50) + ramp(200) + "x";
    for (const bool piped : {false, true}) {
        const CapturedLog log;
        CHECK((piped ? play({Pipe{cut}.path()}) : from_archive(cut)).bytes == ramp(200));
        CHECK_THAT(log.text(), contains_text("truncated"));
    }
    CHECK_THROWS_WITH(from_archive(meta), contains_text("lacks the dataset 'a.sigmf-data'"));
    CHECK_THROWS_WITH(from_archive(tar_entry("a.txt", "x")), contains_text("no .sigmf-meta"));
    CHECK_THROWS_WITH(from_archive(tar_header("a.sigmf-data", 4096)), contains_text("truncated"));
    CHECK_THROWS_WITH(from_archive(tar_header("a.sigmf-meta", 1 << 30)), contains_text("64 MiB"));
    CHECK_THROWS_WITH(from_archive(meta + tar_entry("a.sigmf-data", "1234", 'S')),
                      contains_text("sparse"));
    CHECK_THROWS_WITH(from_archive(ramp(200)), contains_text("not a tar archive"));
}
