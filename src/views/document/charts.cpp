#include "views/document/charts.h"

#include <fmt/core.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <utility>

#include "views/pictures/band_labels.h"
#include "views/pictures/levels.h"
#include "views/pictures/png.h"
#include "views/pictures/sheet.h"

namespace spectrad::report {
namespace {

/// A phone's chart is about this many times narrower.
constexpr int phone_factor = 3;

/// Its marks' values are shares of the chart's width, or of its height from the top.
struct ChartAxis {
    std::vector<Tick> marks;
    std::string title;
};

ChartAxis axis_over(Extent range, Ticks ticks, std::string title) {
    for (auto& mark : ticks.marks) mark.value = (mark.value - range.low) / range.size();
    return {std::move(ticks.marks), std::move(title)};
}

ChartAxis upright_axis(Extent range, std::string title) {
    return axis_over({range.high, range.low}, plain_ticks(range.low, range.high, 6),
                     std::move(title));
}

ChartAxis axis_of(const TimeAxis& time) {
    const auto ticks = time.ticks(8);
    return axis_over(time.seconds, ticks, time.title_for(ticks));
}

ChartAxis axis_of(const FrequencyScale& scale) {
    const auto& panels = scale.panels();
    const auto unit = FrequencyUnit::for_up_to(
        std::max(-panels.front().band.start_hz, panels.back().band.stop_hz));
    ChartAxis axis{{}, fmt::format("Frequency ({})", unit.name)};
    for (const auto& panel : panels)
        for (const auto& mark : plain_ticks(panel.band.start_hz, panel.band.stop_hz,
                                            std::max(panel.columns / 80, 3), unit.name, unit.hz)
                                    .marks)
            axis.marks.push_back({panel.x(mark.value) / scale.columns(), mark.label});
    return axis;
}

Html mark_text(const std::string& label) {
    const auto end = label.find('\n');
    if (end == label.npos) return label;
    return label.substr(0, end) + Html::element("small", label.substr(end + 1));
}

Html key_entry(std::string_view attributes, std::string_view name) {
    return Html::element("span", Html::element(fmt::format("i {}", attributes)) + name);
}

Html not_observed() { return key_entry("class=\"gap\"", "not observed"); }

Html drawing(std::string_view paths) {
    return Html::element(R"(svg viewBox="0 0 1000 1000" preserveAspectRatio="none")",
                         Html::from_markup(std::string{paths}));
}

Html grid_lines(const ChartAxis& upright) {
    std::string lines;
    for (const auto& mark : upright.marks)
        lines += fmt::format("M0 {:.1f}H1000", mark.value * 1000);
    return drawing(fmt::format(R"(<path stroke="#e4e6e9" d="{}"/>)", lines));
}

Html chart(std::string style, const ChartAxis& across, const ChartAxis& upright, const Html& key,
           const Html& above, Html area) {
    // Marks are left out where they would touch, as shares of a wide chart and of a narrow one.
    double wide_from = -1, narrow_from = -1;
    std::string wide_date, narrow_date;
    for (const auto& [share, label] : across.marks) {
        const double half =
            static_cast<double>(label.size() > 12 ? 11 : label.size() + 2) * 3.6 / chart_columns;
        const auto end = label.find('\n');
        if (end != label.npos) wide_date = narrow_date = label.substr(end + 1);
        if (share - half * 1.4 < wide_from) continue;
        wide_from = share + half * 1.4;
        const bool on_phone = share - half * 3.6 >= narrow_from;
        if (on_phone) narrow_from = share + half * 3.6;
        Html text = label.substr(0, end);
        if (!wide_date.empty() && !style.ends_with("dated")) style += " dated";
        // A date goes to the next mark that is shown.
        if (!wide_date.empty() || (on_phone && !narrow_date.empty()))
            text +=
                Html::element(wide_date.empty() ? "small class=\"phone\"" : "small", narrow_date);
        wide_date.clear();
        if (on_phone) narrow_date.clear();
        area += Html::element(fmt::format(R"(span class="x{}" style="left:{:.2f}%")",
                                          on_phone ? "" : " desk", share * 100),
                              text);
    }
    for (const auto& [share, label] : upright.marks)
        area += Html::element(fmt::format(R"(span class="y" style="top:{:.2f}%")", share * 100),
                              mark_text(label));
    return Html::element(
        fmt::format("figure class=\"{}\"", style),
        Html::element("div class=\"key\"", Html::element("span", upright.title) + key) + above +
            Html::element("div class=\"area\"", area) + Html::element("figcaption", across.title));
}

Html label_lanes(std::span<const BandLabel> labels, const FrequencyScale& scale) {
    constexpr int most_lanes = 4, lane_px = 21;
    const double per_column = 100. / scale.columns();
    Html both;
    for (const bool phone : {false, true}) {
        const auto width = [&](std::string_view text) {
            return static_cast<double>(text.size() + 2) * (phone ? 6.6 * phone_factor : 11);
        };
        Html strip;
        int lanes = 0, turn = 0;
        for (const auto& label : place_labels(labels, scale.panels(), most_lanes, width)) {
            const char tone = turn++ % 2 == 0 ? 'a' : 'b';
            const auto placed = [&](std::string_view tag, Extent columns) {
                return fmt::format(
                    R"({} class="{}" style="left:{:.2f}%;width:{:.2f}%;bottom:{}px")", tag, tone,
                    columns.low * per_column, columns.size() * per_column, label.lane * lane_px);
            };
            strip +=
                Html::element(placed("i", {1. * label.first, 1. * label.first + label.columns}));
            if (!label.text.empty()) strip += Html::element(placed("span", label.room), label.text);
            lanes = std::max(lanes, label.lane + 1);
        }
        if (lanes > 0)
            both += Html::element(fmt::format(R"(div class="lanes {}" style="height:{}px")",
                                              phone ? "phone" : "desk", lanes * lane_px),
                                  strip);
    }
    return both;
}

/// Each pixel is the greatest of `across` by `down` cells. A browser would take their mean, or
/// just one, and so lose a brief or narrow signal.
std::string cells_as_address(const Waterfall& waterfall, Extent colours, int across, int down) {
    Canvas canvas{waterfall.scale().columns() / across, waterfall.rows() / down, paper};
    for (const auto& panel : waterfall.scale().panels()) {
        for (int x = panel.first / across; x * across < panel.end(); ++x) {
            const int first = x * across;
            for (int y = 0; y < canvas.height(); ++y) {
                float level = blank;
                for (int row = y * down; row < (y + 1) * down; ++row)
                    for (const float cell : waterfall.row(row).subspan(first, across))
                        level = std::max(level, cell);
                canvas.blend(x, y,
                             level == blank ? gap_colour
                                            : colour_for((level - colours.low) / colours.size()));
            }
        }
    }
    using namespace boost::archive::iterators;
    using Base64 = base64_from_binary<transform_width<const char*, 6, 8>>;
    const auto png = as_png(canvas);
    std::string address = "data:image/png;base64,";
    address.append(Base64{png.data()}, Base64{png.data() + png.size()});
    return address.append((3 - png.size() % 3) % 3, '=');
}

Html bar_chart(const ChartAxis& across, std::vector<Bar> bars) {
    double most = 0;
    for (const auto& bar : bars) most = std::max(most, bar.share.value_or(0) * 100);
    const Extent range{0, most > 0 ? std::min(most * 1.1, 100.) : 1};
    const auto upright = upright_axis(range, "Occupancy (%)");
    auto area = grid_lines(upright);
    bool has_gaps = false;
    // A band that holds others stands behind them, and is pale.
    std::ranges::stable_sort(bars, std::greater{}, [](const Bar& bar) { return bar.place.size(); });
    for (auto bar = bars.begin(); bar != bars.end(); ++bar) {
        const auto place = bar->place;
        const auto share = bar->share;
        if (share == 0) continue;
        const bool holds_others = std::any_of(bar + 1, bars.end(), [&](const Bar& other) {
            const double middle = (other.place.low + other.place.high) / 2;
            return other.place.size() < 0.9 * place.size() && middle > place.low &&
                   middle < place.high;
        });
        has_gaps = has_gaps || !share;
        const double left = std::max(place.low, 0.), width = std::min(place.high, 1.) - left;
        const double margin = share && width > 0.008 ? std::min(width / 12, 0.002) : 0;
        if (width < 0) continue;
        area += Html::element(
            fmt::format(R"(i {} style="left:{:.3f}%;width:{:.3f}%;height:{:.2f}%")",
                        share ? fmt::format("{}title=\"{}\"", holds_others ? "class=\"pale\" " : "",
                                            Html{percent(*share)}.markup())
                              : "class=\"gap\"",
                        (left + margin) * 100, (width - 2 * margin) * 100,
                        share ? *share * 1e4 / range.high : 100));
    }
    return chart("low", across, upright, has_gaps ? not_observed() : Html{}, {}, area);
}

/// The greatest share of each shade but the first and the last.
constexpr std::array shade_limits{0.01, 0.05, 0.2, 0.5};

}  // namespace

Html waterfall_chart(const Figure& figure, const Waterfall& waterfall) {
    const auto colours = figure.levels.value_or(colour_range(waterfall.cells(), 20));
    std::string ramp;
    for (int step = 0; step <= 8; ++step) {
        const auto [red, green, blue] = colour_for(step / 8.);
        ramp += fmt::format(",#{:02x}{:02x}{:02x}", red, green, blue);
    }
    auto key = Html::element(
        "span", fmt::format("{:g}", colours.low) +
                    Html::element(fmt::format(
                        R"(i class="ramp" style="background:linear-gradient(90deg{});")", ramp)) +
                    fmt::format("{:g} {}", colours.high, figure.unit));
    key += key_entry("style=\"background:#d0d0d0\"", "not observed");
    const auto picture = fmt::format(
        R"html(<picture><source media="screen and (max-width:640px)" srcset="{}">)html"
        R"(<img alt="The highest level by frequency and time" src="{}"></picture>)",
        cells_as_address(waterfall, colours, 4, 2), cells_as_address(waterfall, colours, 1, 1));
    return chart("tall", axis_of(waterfall.scale()), axis_of(figure.time), key,
                 label_lanes(figure.labels, waterfall.scale()), Html::from_markup(picture));
}

Html level_chart(const Figure& figure, const FrequencyScale& scale, std::span<const Line> lines) {
    std::vector<float> all;
    for (const auto& line : lines) all.insert(all.end(), line.levels.begin(), line.levels.end());
    const auto range = figure.levels.value_or(trace_range(all, all));
    const auto upright = upright_axis(range, fmt::format("Level ({})", figure.unit));
    std::string paths;
    Html key;
    for (const auto& line : lines) {
        std::string points;
        bool drawing_on = false;
        for (int column = 0; column < scale.columns(); ++column) {
            const float level = line.levels[column];
            const bool goes_on = std::exchange(drawing_on, !std::isnan(level));
            if (!drawing_on) continue;
            points += fmt::format("{}{:.1f} {:.0f}{}", goes_on ? 'L' : 'M',
                                  (column + .5) * 1000 / scale.columns(),
                                  (range.high - level) * 1000 / range.size(), goes_on ? "" : "h0");
        }
        paths += fmt::format(R"(<path stroke="{}"{} d="{}"/>)", line.colour,
                             line.dashed ? R"( stroke-dasharray="5 5")" : "", points);
        key += key_entry(fmt::format(R"(style="height:4px;border-top:2px {} {}")",
                                     line.dashed ? "dashed" : "solid", line.colour),
                         line.name);
    }
    return chart("middle", axis_of(scale), upright, key, label_lanes(figure.labels, scale),
                 grid_lines(upright) + drawing(paths));
}

Html bars_by_frequency(const FrequencyScale& scale, const std::vector<Bar>& bars) {
    std::vector<Bar> placed;
    for (const auto& [hz, share] : bars)
        for (const auto& panel : scale.panels())
            if (const auto& band = panel.band; hz.high > band.start_hz && hz.low < band.stop_hz)
                placed.push_back({{panel.x(std::max(hz.low, band.start_hz)) / scale.columns(),
                                   panel.x(std::min(hz.high, band.stop_hz)) / scale.columns()},
                                  share});
    return bar_chart(axis_of(scale), std::move(placed));
}

Html bars_by_time(const TimeAxis& time, std::vector<Bar> bars) {
    for (auto& [place, share] : bars)
        place = {(place.low - time.seconds.low) / time.seconds.size(),
                 (place.high - time.seconds.low) / time.seconds.size()};
    return bar_chart(axis_of(time), std::move(bars));
}

Html bars_by_hour(std::vector<Bar> bars) {
    ChartAxis axis{{}, "Hour of the day"};
    for (int hour = 0; hour <= 24; hour += 3)
        axis.marks.push_back({hour / 24., fmt::format("{:02}:00", hour)});
    for (auto& [place, share] : bars) place = {place.low / 24, place.high / 24};
    return bar_chart(axis, std::move(bars));
}

std::string percent(double share) {
    const double value = share * 100;
    if (value == 0) return "0%";
    if (value < 0.001) return "<0.001%";
    if (value > 99.9 && value < 99.9999) return ">99.9%";
    return fmt::format("{:.{}f}%", value,
                       value > 99.9   ? 0
                       : value >= 10  ? 1
                       : value >= 0.1 ? 2
                                      : 3);
}

Html shade(std::optional<double> share) {
    if (!share) return Html::element(R"(i class="gap" title="not observed")");
    const auto tone =
        *share == 0 ? 0
                    : 1 + (std::ranges::lower_bound(shade_limits, *share) - shade_limits.begin());
    return Html::element(
        fmt::format(R"(i class="c{}" title="{}")", tone, Html{percent(*share)}.markup()));
}

Html key_to_shades() {
    auto key = Html::element("span") + key_entry("class=\"c0\"", "0%");
    for (std::size_t tone = 0; tone < shade_limits.size(); ++tone)
        key += key_entry(fmt::format("class=\"c{}\"", tone + 1),
                         fmt::format("to {:g}%", shade_limits[tone] * 100));
    return Html::element(R"(div class="key" style="margin-left:0;font-size:12px")",
                         key + key_entry("class=\"c5\"", "more") + not_observed());
}

}  // namespace spectrad::report
