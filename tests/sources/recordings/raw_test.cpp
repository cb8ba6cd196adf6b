#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "builders.h"
#include "played.h"
#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace std::chrono_literals;

namespace {

constexpr Tuning at_1k{.sample_rate_hz = 1000};

/// The stored form of a level, and the level that it stands for.
std::pair<std::string, double> encoded(double level, char kind, int bits, bool big_endian) {
    if (kind == 'f' && bits == 32)
        return {number(std::bit_cast<std::uint32_t>(static_cast<float>(level)), 4, big_endian),
                level};
    if (kind == 'f') return {number(std::bit_cast<std::uint64_t>(level), 8, big_endian), level};
    const double half = std::ldexp(1, bits - 1);
    const double steps = std::min(std::floor(level * half), half - 1);
    const auto stored = static_cast<std::int64_t>(kind == 'u' ? steps + half : steps);
    return {number(stored, bits / 8, big_endian),
            (kind == 'u' && bits == 8 ? steps + 0.5 : steps) / half};
}

}  // namespace

TEST_CASE("every sample type reads at its true level, from any channel") {
    const std::string number_type =
        GENERATE("u8", "s8", "u16", "s16", "u24", "s24", "u32", "s32", "f32", "f64");
    const bool big_endian = GENERATE(false, true);
    const bool real = GENERATE(false, true);
    const std::uint32_t channels = GENERATE(1, 3);
    const auto name =
        fmt::format("{}{}_{}E", real ? 'R' : 'C', number_type, big_endian ? 'B' : 'L');
    CAPTURE(name, channels);

    std::string bytes;
    std::vector<double> expected;
    for (int step = 0; step < 400; ++step) {
        const double level = step == 0 ? -1 : step == 1 ? 1 : static_cast<float>(std::sin(step));
        const auto [stored, meant] =
            encoded(level, number_type[0], std::stoi(number_type.substr(1)), big_endian);
        if (real || step % 2 == 0)
            bytes.append((channels - 1) * stored.size() * (real ? 1 : 2), 'x');
        bytes += stored;
        expected.push_back(static_cast<float>(meant));
        if (real) expected.push_back(0);
    }
    const TemporaryFolder folder;
    const auto played = play({.path = folder.write("x.bin", bytes),
                              .format = parse_sample_type(name),
                              .channels = channels,
                              .channel = channels - 1},
                             at_1k);
    CHECK(scaled(played) == expected);
    CHECK(played.first_info.real == real);
    CHECK(played.first_info.samples == played.samples);
}

TEST_CASE("a type goes to the narrowest engine format that holds it") {
    const auto engine_name = [](auto* name) {
        return name_of(engine_format(parse_sample_type(name)));
    };
    CHECK(engine_name("cu8") == "cu8");
    CHECK(engine_name("ri8") == "cs8");
    for (const auto* name : {"ru8", "cu16_le", "ci16_be", "sc16"})
        CHECK(engine_name(name) == "cs16");
    for (const auto* name : {"cs24", "ru32_be", "cf64_le"}) CHECK(engine_name(name) == "cf32");
    for (const auto* name : {"", "cf16", "cs64", "cs12", "u8", "cs16_xe"})
        CHECK_THROWS_WITH(parse_sample_type(name), contains_text("not a sample format"));
}

TEST_CASE("the settings override a name, and what neither tells is asked for") {
    const TemporaryFolder folder;
    const auto named = folder.write("é x_20240517_093000Z_433.92M_250k.cu8", ramp(10));
    auto info = make_source(FileSettings{.path = named}, {})->info();
    CHECK((info.sample_rate_hz == 250e3 && info.center_hz == 433.92e6 && info.samples == 20U));
    CHECK(info.start_time_ns == 1'715'938'200'000'000'000);

    info = make_source(FileSettings{named, parse_sample_type("cs16"), 5}, {1e6, 7e6})->info();
    CHECK((info.sample_rate_hz == 1e6 && info.center_hz == 7e6 && info.samples == 10U));
    CHECK(info.start_time_ns == 5);

    CHECK_THROWS_WITH(play({folder.write("a.bin", "1234")}, at_1k), contains_text("set 'format'"));
    CHECK_THROWS_WITH(play({folder.write("a.cu8", "1234")}), contains_text("set 'sample_rate'"));
}

TEST_CASE("a file that cannot be samples is refused by name") {
    const TemporaryFolder folder;
    const auto refuses = [&](const char* name, std::string_view content, const char* cause) {
        CHECK_THROWS_WITH(play({folder.write(name, content)}, at_1k),
                          contains_text(name) && contains_text(cause));
    };
    refuses("empty.cu8", "", "is empty");
    refuses("short.cf32", "1234567", "no whole sample");
    refuses("packed.cu8", "\x1f\x8b\x08\x08....", "gzip");
    refuses("page.wav", "<html>Not found</html>", "HTML");
    refuses("bare.wav", ramp(9), "no WAV header");
    refuses("lone.sigmf-data", "1234", "no .sigmf-meta");
    CHECK_THROWS_WITH(play({folder.path()}), contains_text("is a folder"));
    CHECK_THROWS_WITH(play({folder.path() / "gone.cu8"}), contains_text("No such file"));
    CHECK_THROWS_WITH(play({.path = folder.write("a.cu8", "12"), .channel = 1}, at_1k),
                      contains_text("'channel' is 1"));
    CHECK_THROWS_WITH(play({.path = folder.write("a.cu8", "12"), .recording = "x"}, at_1k),
                      contains_text("not a SigMF archive"));
}

TEST_CASE("a truncated file gives every whole sample and one warning, also in a loop") {
    const TemporaryFolder folder;
    const CapturedLog log;
    const auto source = make_source(
        FileSettings{.path = folder.write("x.cs16", ramp(200) + "abc"), .loop = true}, at_1k);
    const auto played = play(*source, 600);
    CHECK(played.bytes == ramp(200) + ramp(200) + ramp(200));
    CHECK(played.events.empty());
    CHECK_THAT(log.text(), contains_text("middle of a sample"));
    CHECK(log.text().find("truncated") == log.text().rfind("truncated"));
}

TEST_CASE("a loop ends if its file is emptied") {
    const TemporaryFolder folder;
    const auto path = folder.write("x.cs16", ramp(1000));
    const auto source = make_source(FileSettings{.path = path, .loop = true}, at_1k);
    std::filesystem::resize_file(path, 0);
    CHECK(play(*source, 1'000'000).samples < 1000);
}

TEST_CASE("a pipe may stall or break anywhere, even inside a sample") {
    const CapturedLog log;
    Pipe pipe;
    const auto source = make_source(FileSettings{pipe.path(), parse_sample_type("cs16")}, at_1k);
    std::array<std::byte, 4096> room{};
    std::string received;
    for (const char byte : ramp(200) + "x") {
        pipe.write({&byte, 1});
        const auto result = source->read(room, 0ms);
        if (result.status == ReadStatus::timeout) continue;
        REQUIRE(result.status == ReadStatus::ok);
        received.append(reinterpret_cast<char*>(room.data()), result.samples * 4);
    }
    CHECK(received == ramp(200));
    pipe.end();
    CHECK(source->read(room, 1s).status == ReadStatus::end_of_stream);
    CHECK_THAT(log.text(), contains_text("middle of a sample"));
}

TEST_CASE("a pipe is refused what needs a file or a header") {
    const Pipe pipe{ramp(200)};
    const auto cs16 = parse_sample_type("cs16");
    CHECK_THROWS_WITH(
        make_source(FileSettings{.path = pipe.path(), .format = cs16, .loop = true}, at_1k),
        contains_text("'loop' needs a file"));
    CHECK_THROWS_WITH(make_source(FileSettings{pipe.path(), cs16}, {}),
                      contains_text("set 'sample_rate'"));
    CHECK_THROWS_WITH(play({pipe.path()}, at_1k), contains_text("set 'format'"));
}

TEST_CASE("reading allocates nothing") {
    const TemporaryFolder folder;
    const auto chunks = chunk("kiwi", number(0, 10)) + chunk("data", ramp(100));
    const auto kiwi = riff(format_chunk() + chunks + chunks);
    const auto captures = sigmf_meta(R"({"core:sample_start": 0, "core:frequency": 1},
        {"core:sample_start": 50, "core:frequency": 2, "core:global_index": 70})");
    for (const auto& path : {folder.write("a.cs16", ramp(300)),
                             folder.write("b.rs24_be", ramp(300)), folder.write("c.wav", kiwi),
                             folder.write("d.sigmf", tar_entry("d.sigmf-meta", captures) +
                                                         tar_entry("d.sigmf-data", ramp(99)))}) {
        const auto source = make_source(FileSettings{.path = path, .loop = true}, at_1k);
        std::array<std::byte, 256> room{};
        std::uint64_t samples = 0;
        const auto before = allocations();
        for (int call = 0; call < 100; ++call) samples += source->read(room, 1s).samples;
        const auto after = allocations();
        CHECK(after == before);
        CHECK(samples > 1000);
    }
}
