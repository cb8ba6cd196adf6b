#include "views/terminal/viewer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/units.h"
#include "views/terminal/wording.h"

namespace spectrad::watch {
namespace {

using namespace std::chrono_literals;

/// A pipeline sends its status every second, however slow its spectra or sweeps are.
constexpr auto longest_quiet = 3s;
constexpr auto note_lasts = 5s, mark_lasts = 2s;

}  // namespace

void Viewer::take(Update update, SteadyClock::time_point now) {
    scene_.take(std::move(update), now);
    heard_at_ = now;
    why_silent_.clear();
}

Panels Viewer::panels() const {
    return stream() ? zoom_.panels(stream()->bands, columns_) : Panels{};
}

Reading Viewer::peak() const {
    return stream() ? stream()->history.rows().front().on(panels()).peak : Reading{};
}

std::optional<Reading> Viewer::under_cursor() const {
    if (!cursor_hz_) return std::nullopt;
    for (const auto& panel : panels()) {
        if (!column_of({panel}, *cursor_hz_)) continue;
        const double hz = panel.hz_at(panel.column_of(*cursor_hz_)), half = panel.column_hz() / 2;
        const auto reading = stream()->history.rows().front().strongest_in({hz - half, hz + half});
        return reading.db == absent ? Reading{hz, 2 * half} : reading;
    }
    return std::nullopt;
}

void Viewer::zoom(double by) {
    constexpr double fewest_bins = 12;
    if (!stream()) return;
    const auto cursor = under_cursor();
    const double hz = cursor ? cursor->hz : peak().hz;
    if (cursor) cursor_hz_ = hz;  // It stays on its signal as the columns narrow.
    zoom_.magnify(stream()->bands, by, hz, fewest_bins * stream()->axis.step_hz);
}

void Viewer::move_cursor(int step) {
    if (panels().empty()) return;
    const double from_hz = under_cursor() ? cursor_hz_.value_or(0) : peak().hz;
    const auto target = [&] { return column_of(panels(), from_hz).value_or(columns_ / 2) + step; };
    if (target() < 0 || target() >= columns_) zoom_.pan(stream()->bands, step * 0.25);
    int column = std::clamp(target(), 0, columns_ - 1);
    const auto shown = panels();
    if (std::ranges::count(shown, column + 1, &Panel::first) > 0) column += step;  // A divider.
    for (const auto& panel : shown)
        if (column >= panel.first) cursor_hz_ = panel.hz_at(column);
}

void Viewer::pan(double share) {
    if (panels().empty()) return;
    // With a cursor in the middle, the next zoom is on what the user went to see.
    zoom_.pan(stream()->bands, share);
    for (const auto& panel : panels())
        if (panel.first <= columns_ / 2)
            cursor_hz_ = panel.hz_at(std::min(columns_ / 2, panel.end() - 1));
}

void Viewer::change_pace(int step, SteadyClock::time_point now) {
    constexpr std::array periods_s{0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 15.0, 60.0};
    const auto place = std::ranges::find(periods_s, scene_.row_period_s) - periods_s.begin();
    scene_.row_period_s =
        periods_s[std::clamp<std::ptrdiff_t>(place + step, 0, periods_s.size() - 1)];
    note_ = {"the waterfall takes a row at most every " + format_duration(scene_.row_period_s),
             now};
}

void Viewer::act(Action action, SteadyClock::time_point now) {
    using enum Action;
    switch (action) {
        case pause:
            if (paused_ || !stream())
                paused_.reset();
            else
                paused_ = Still{*scene_.stream(), scene_.pipeline()->signals};
            break;
        case zoom_in: zoom(2); break;
        case zoom_out: zoom(0.5); break;
        case cursor_left: move_cursor(-1); break;
        case cursor_right: move_cursor(1); break;
        case pan_left: pan(-0.5); break;
        case pan_right: pan(0.5); break;
        case next_pipeline:
        case previous_pipeline:
            scene_.choose_pipeline(action == next_pipeline ? 1 : -1);
            paused_.reset();
            [[fallthrough]];
        case reset:
            zoom_ = {};
            cursor_hz_.reset();
            levels_ = {};
            break;
        case next_trace:
            scene_.choose_trace(1);
            paused_.reset();
            break;
        case slower: change_pace(1, now); break;
        case faster: change_pace(-1, now); break;
        default: break;
    }
    helping_ = action == help && !helping_;
}

std::optional<std::string> Viewer::silence(SteadyClock::time_point now) const {
    const auto* const heard = scene_.pipeline();
    const auto quiet = now - (heard ? heard->at : heard_at_);
    if (quiet < longest_quiet) return std::nullopt;
    if (!heard) return "nothing is publishing on " + endpoint_;
    const auto since = format_duration(std::floor(seconds_in(quiet)));
    if (now - heard_at_ < longest_quiet)
        return fmt::format("silent for {}, though others publish", since);
    return fmt::format("nothing is publishing on {}, for {}", endpoint_, since);
}

void Viewer::draw_title(Canvas& canvas) const {
    const auto cursor = under_cursor();
    const auto reading = cursor.value_or(peak());
    std::string readout;
    if (cursor || reading.db != absent) {
        const auto level = reading.db == absent
                               ? "no data"
                               : fmt::format("{:.1f} {}", reading.db, stream()->axis.unit);
        const auto place = frequency_text(reading.hz, reading.step_hz);
        readout = fmt::format("{} {} at {}", cursor ? "cursor" : "peak", level, place);
        if (canvas.width_of(readout) + 12 > canvas.width()) readout = level + " " + place;
        if (canvas.width_of(readout) > canvas.width())
            readout = reading.db == absent ? place : fmt::format("{:.0f} {}", reading.db, place);
    }
    const int x = std::max(0, canvas.width() - canvas.width_of(readout));
    if (x >= 6) canvas.write(0, 0, scene_.title(), Style::bold, readout.empty() ? x : x - 2);
    canvas.write(x, 0, readout, Style::bold);
}

void Viewer::draw_status(Canvas& canvas, int y, SteadyClock::time_point now) const {
    const auto* const heard = scene_.pipeline();
    if (!heard) return;
    auto phrases = status_phrases(*heard, scene_.stream(), now);
    if (const auto quiet = silence(now)) {
        // Of an old status, only how it ended is still true.
        const auto state = heard->status ? heard->status->state_name : "";
        phrases.resize(state == "finished" || state == "failed" ? 1 : 0);
        phrases.push_back({why_silent_.empty() ? *quiet : why_silent_, Style::alarm});
    }
    if (zoom_.factor() > 1)
        phrases.insert(phrases.begin(), {fmt::format("zoom {}x", zoom_.factor()), Style::bold});
    if (paused_) phrases.insert(phrases.begin(), {" paused ", Style::banner});
    draw_phrases(canvas, y, phrases);
}

void Viewer::draw_plots(Canvas& canvas, const Layout& layout, SteadyClock::time_point now) {
    const auto shown = panels();
    levels_.follow(stream()->history, shown, layout);
    Plot plot{canvas, layout, *stream(), shown, levels_};
    const auto strongest = peak();
    plot.draw_spectrum(strongest.db == absent ? std::nullopt : column_of(shown, strongest.hz),
                       cursor_hz_ ? column_of(shown, *cursor_hz_) : std::nullopt);
    plot.draw_frequency_axis();
    plot.draw_waterfall();
    if (paused_) return;
    for (const auto& signal : scene_.pipeline()->signals)
        if (signal.on_air || now - signal.told_at < mark_lasts)
            plot.mark({signal.center_hz - signal.bandwidth_hz / 2,
                       signal.center_hz + signal.bandwidth_hz / 2});
}

void Viewer::draw_emptiness(Canvas& canvas, Strip strip, SteadyClock::time_point now) const {
    const auto quiet = silence(now);
    if (const auto* const heard = scene_.pipeline(); heard && !quiet) {
        const auto reason = heard->status ? heard->status->reason.value_or("") : "";
        return draw_notice(
            canvas, strip,
            {{"waiting for the first spectrum", Style::bold},
             {reason.empty() ? "A sweep is shown when all of it has been measured." : reason}});
    }
    const auto* const hint =
        quiet ? "Is the daemon running, and is this its zmq output? Still trying." : "";
    draw_notice(canvas, strip,
                {{quiet.value_or("connecting to " + endpoint_), Style::bold},
                 {why_silent_.empty() ? hint : why_silent_}});
}

void Viewer::draw_footer(Canvas& canvas, int y, SteadyClock::time_point now) const {
    const auto* const heard = scene_.pipeline();
    const auto& note = heard && heard->note.at > note_.at ? heard->note : note_;
    if (!note.text.empty() && now - note.at < note_lasts)
        canvas.write(0, y, " " + note.text + " ", Style::banner);
    else
        draw_key_hints(canvas, y);
}

void Viewer::draw(Canvas& canvas, SteadyClock::time_point now) {
    const auto* const heard = scene_.pipeline();
    const bool detects =
        heard && (!heard->signals.empty() || (heard->status && heard->status->findings.detection));
    const Layout layout{canvas.width(), canvas.height(), detects};
    columns_ = layout.columns;
    draw_title(canvas);
    if (layout.status.lines > 0) draw_status(canvas, layout.status.top, now);
    const int body_top = heard ? layout.spectrum.top : layout.status.top;
    const Strip body{body_top, layout.keys.top - body_top};
    if (helping_) {
        draw_help(canvas, body);
    } else if (stream()) {
        draw_plots(canvas, layout, now);
        draw_signals(canvas, layout.signals, paused_ ? paused_->signals : heard->signals,
                     *stream());
    } else {
        draw_emptiness(canvas, body, now);
    }
    if (layout.keys.lines > 0) draw_footer(canvas, layout.keys.top, now);
}

}  // namespace spectrad::watch
