#include "core/units.h"

#include "core/clock.h"
#include "support/catch.h"

using namespace spectrad;

TEST_CASE("quantities read as people type them") {
    for (const auto* text : {"2400000", "2.4e6", "2.4M", "2.4 MHz", "2400k", "2.4 MS/s", "2.4Msps",
                             " +2.4 mhz ", "2.4\u00a0MHz", "0.0024G"})
        CHECK(parse_quantity(text, Quantity::frequency) == 2'400'000);
    CHECK(parse_quantity("1.001k", Quantity::frequency) == 1001);
    CHECK(parse_quantity("5.8 GHz", Quantity::frequency) == 5'800'000'000);
    CHECK(parse_quantity("100ms", Quantity::duration) == 0.1);
    CHECK(parse_quantity("10 s", Quantity::duration) == 10);
    CHECK(parse_quantity("2 min", Quantity::duration) == 120);
    CHECK(parse_quantity("95%", Quantity::fraction) == 0.95);
    CHECK(parse_quantity("-3.5 dB", Quantity::decibels) == -3.5);
    CHECK(parse_quantity("1e3", Quantity::count) == 1000);
}

TEST_CASE("durations go up to weeks, and sizes are decimal or binary") {
    for (const auto* text : {"1d", "1 day", "24 hours", "1440 minutes", "1 D"})
        CHECK(parse_quantity(text, Quantity::duration) == 86'400);
    CHECK(parse_quantity("2 weeks", Quantity::duration) == 14 * 86'400);
    for (const auto* text : {"1.5 MB", "1500k", "1500000", "1500000 B", "0.0015gb"})
        CHECK(parse_size(text) == 1'500'000);
    CHECK(parse_size("2 GiB") == 2ULL << 30);
    CHECK_THROWS_WITH(parse_size("500"), contains_text("needs a unit"));
    CHECK_THROWS_WITH(parse_size("5 iB"), contains_text("a size, such as"));
    CHECK_THROWS_WITH(parse_size("-5 MB"), contains_text("from 0 B"));
}

TEST_CASE("a bad quantity is refused with its cause") {
    CHECK_THROWS_WITH(parse_quantity("2,4M", Quantity::frequency), contains_text("decimal comma"));
    CHECK_THROWS_WITH(parse_quantity("nan", Quantity::frequency), contains_text("finite"));
    CHECK_THROWS_WITH(parse_quantity("1e308G", Quantity::frequency), contains_text("finite"));
    CHECK_THROWS_WITH(parse_quantity("1e999", Quantity::number), contains_text("out of range"));
    CHECK_THROWS_WITH(parse_quantity("1.5", Quantity::count), contains_text("whole"));
    for (const auto* text : {"", "M", "2.4 ms/x", "5 s", "+-1", "0x10"})
        CHECK_THROWS_WITH(parse_quantity(text, Quantity::frequency), contains_text("such as"));
}

TEST_CASE("quantities print in sensible units") {
    CHECK(format_si(433'920'000, "Hz") == "433.92 MHz");
    CHECK(format_si(999, "S/s") == "999 S/s");
    CHECK(format_bytes(3 << 19) == "1.5 MiB");
}

TEST_CASE("a year of samples keeps its nanoseconds") {
    constexpr std::uint64_t year_s = 365ULL * 86'400;
    CHECK(duration_ns(year_s * 2'400'000 + 1, 2.4e6) == year_s * 1'000'000'000 + 417);
}
