#include "core/units.h"
#include "support/catch.h"
#include "views/pictures/time_axis.h"
#include "views/pictures/type.h"
#include "views/pictures/waterfall.h"

using namespace spectrad;
using namespace spectrad::report;

namespace {

using Labels = std::vector<std::string>;

Labels labels_of(const Ticks& ticks) {
    Labels labels;
    for (const auto& mark : ticks.marks) labels.push_back(mark.label);
    return labels;
}

/// 2026-10-25 00:00:00.
constexpr double midnight_s = 1'792'886'400, hour_s = 3600;

}  // namespace

TEST_CASE("every bin has a column, and every column a bin", "[report]") {
    const auto bins = GENERATE(as<std::uint32_t>{}, 1, 16, 499, 500, 501, 777, 65'536);
    const Grid band{5.8e9, 1171.875, bins};
    const FrequencyScale scale{{band.edges()}, 500, 10};
    std::vector<bool> filled(500);
    std::uint32_t placed = 0;
    double worst = 0;
    scale.place(band, [&](std::uint32_t bin, double x, int first, int end) {
        placed += first < end && first <= x && x <= end;
        worst = std::max(worst, std::abs(x - (bin + 0.5) / bins * 500));
        for (int column = first; column < end; ++column) filled.at(column) = true;
    });
    CHECK(placed == bins);
    CHECK(worst < 1e-3);
    CHECK(std::ranges::count(filled, false) == 0);
}

TEST_CASE("bands with a rounded step leave no column between them", "[report]") {
    std::vector<Grid> bands;
    for (const double low : {100e6, 105e6, 110e6, 115e6})
        bands.push_back({low + 227'272.7, 454'545, 11});
    for (int columns = 30; columns < 1500; ++columns) {
        const FrequencyScale scale{{{100e6, 120e6}}, columns, 10};
        std::vector<bool> filled(columns);
        for (const auto& band : bands)
            scale.place(band, [&](std::uint32_t, double, int first, int end) {
                for (int column = first; column < end; ++column) filled.at(column) = true;
            });
        CAPTURE(columns);
        REQUIRE(std::ranges::count(filled, false) == 0);
    }
}

TEST_CASE("only ranges that lie far apart get panels", "[report]") {
    CHECK(FrequencyScale({{88e6, 98e6}, {100e6, 108e6}}, 1000, 10).panels().size() == 1);

    const FrequencyScale scale{{{868e6, 870e6}, {144e6, 146e6}, {433e6, 435e6}}, 1000, 10};
    const auto& panels = scale.panels();
    REQUIRE(panels.size() == 3);
    CHECK(panels[1].band.start_hz == 433e6);
    CHECK(panels[1].band.stop_hz == 435e6);
    CHECK(panels[1].first == panels[0].columns + 10);
    CHECK(panels[2].first + panels[2].columns == 1000);
}

TEST_CASE("joining rows keeps a brief signal at its time", "[report]") {
    const auto rows = GENERATE(7, 8);
    const auto burst = GENERATE(0, 1, 333, 999);
    const Grid band{0, 1, 1};
    Waterfall waterfall{{{band.edges()}, 8, 0}, rows, 1};
    for (int at = 0; at < 1000; ++at)
        waterfall.add(at + 0.5, band, std::array{at == burst ? -10.F : -90.F});
    REQUIRE(waterfall.rows() == static_cast<int>(std::ceil(1000 / waterfall.row_s())));
    for (int row = 0; row < waterfall.rows(); ++row)
        CHECK(waterfall.row(row)[3] == (row == int(burst / waterfall.row_s()) ? -10 : -90));
}

TEST_CASE("a clock's marks are at round times, with the date when it changes", "[report]") {
    const auto ticks = clock_ticks({midnight_s - 2.5 * hour_s, midnight_s + 1.2 * hour_s}, {}, 4);
    CHECK(labels_of(ticks) == Labels{"22:00\n2026-10-24", "23:00", "00:00\n2026-10-25", "01:00"});
    CHECK(ticks.marks.at(2).value == midnight_s);
    CHECK(labels_of(clock_ticks({midnight_s, midnight_s + 60 * hour_s}, {}, 3)) ==
          Labels{"2026-10-25", "2026-10-26", "2026-10-27"});
}

TEST_CASE("a time between two whole seconds has marks too", "[report]") {
    const auto ticks = clock_ticks({midnight_s + 0.15, midnight_s + 0.45}, {}, 4);
    CHECK(labels_of(ticks) == Labels{"0.2", "0.3", "0.4"});
    CHECK(ticks.unit == "s after 00:00:00");
}

TEST_CASE("a repeated hour is labelled twice", "[report]") {
    const std::array changes{ClockChange{midnight_s + 3 * hour_s, -hour_s}};
    const auto ticks = clock_ticks({midnight_s + hour_s, midnight_s + 4.5 * hour_s}, changes, 4);
    CHECK(labels_of(ticks) == Labels{"01:00\n2026-10-25", "02:00", "02:00", "03:00"});
    CHECK(ticks.marks.at(3).value == midnight_s + 4 * hour_s);
}

TEST_CASE("elapsed time is in a unit that suits it", "[report]") {
    const auto ticks = elapsed_ticks({0, 0.25}, 3);
    CHECK(ticks.unit == "ms");
    CHECK(labels_of(ticks) == Labels{"0", "100", "200"});
    CHECK(ticks.marks.at(1).value == Approx(0.1));
    CHECK(elapsed_ticks({0, 1800}, 3).unit == "min");
    CHECK(format_duration(0.524288) == "524.3 ms");
    CHECK(format_duration(7500) == "2 h 5 min");
    CHECK(format_duration(7199) == "2 h");
}

TEST_CASE("what the font cannot show is spelled out", "[report]") {
    const Type type;
    CHECK(type.width("\x1b\xff") == type.width("\\x1b\\xff"));
    CHECK(type.width("中") == type.width("<U+4E2D>"));
    CHECK(type.width("Ж") < type.size * 1.5);
}

TEST_CASE("a long line keeps within its room, and its type is smooth", "[report]") {
    constexpr Rgb white{255, 255, 255};
    Canvas canvas{300, 30, white};
    Type{}.draw_within(canvas, std::string(5000, 'W'), {0, 15}, 200);
    int rightmost = 0, greys = 0;
    for (int at = 0; at < 300 * 30; ++at) {
        if (canvas.pixels()[at] == white) continue;
        rightmost = std::max(rightmost, at % 300);
        greys += canvas.pixels()[at] != Rgb{};
    }
    CHECK(rightmost > 170);
    CHECK(rightmost <= 200);
    CHECK(greys > 100);
}
