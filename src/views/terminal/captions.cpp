#include "views/terminal/captions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "views/terminal/wording.h"

namespace spectrad::watch {
namespace {

constexpr int phrase_gap = 2;

struct KeyHelp {
    std::string_view keys, meaning;
};

std::vector<Phrase> wrapped(const Canvas& canvas, const Phrase& paragraph, int width) {
    std::vector<Phrase> lines{{"", paragraph.style}};
    for (std::string_view rest = paragraph.text; !rest.empty();) {
        const auto word = rest.substr(0, rest.find(' '));
        rest.remove_prefix(std::min(rest.size(), word.size() + 1));
        auto& line = lines.back().text;
        if (!line.empty() && canvas.width_of(line) + 1 + canvas.width_of(word) > width)
            lines.push_back({std::string{word}, paragraph.style});
        else
            line.append(line.empty() ? "" : " ").append(word);
    }
    return lines;
}

Phrase state_phrase(const HeardStatus& status) {
    auto text = status.state_name;
    std::ranges::replace(text, '_', ' ');
    if (status.reason) text += ": " + *status.reason;
    return {text, status.state_name == "running" ? Style::plain : Style::alarm};
}

void add_alarms(std::vector<Phrase>& phrases, const std::vector<AlarmStatus>& alarms) {
    if (alarms.empty()) return;
    std::string raised;
    for (const auto& alarm : alarms)
        if (alarm.raised == true) raised += (raised.empty() ? "" : ", ") + alarm.name;
    const auto unknown = std::ranges::count_if(alarms, [](const auto& one) { return !one.raised; });
    if (!raised.empty()) phrases.push_back({"ALARM " + raised, Style::alarm});
    if (unknown > 0)
        phrases.push_back(
            {fmt::format("{} alarm{} unknown", unknown, unknown == 1 ? "" : "s"), Style::bold});
    else if (raised.empty())
        phrases.push_back({"no alarm"});
}

void add_troubles(std::vector<Phrase>& phrases, const Status& status) {
    if (status.samples_lost > 0)
        phrases.push_back({fmt::format("lost {} samples", status.samples_lost), Style::alarm});
    if (status.clipped_fraction >= 5e-5)
        phrases.push_back(
            {fmt::format("clipping {:.2f}%", 100 * status.clipped_fraction), Style::alarm});
    const auto failing = std::ranges::find_if(
        status.outputs, [](const auto& output) { return output.problem.has_value(); });
    if (failing != status.outputs.end())
        phrases.push_back({fmt::format("trouble with {}", failing->list), Style::alarm});
}

}  // namespace

void draw_phrases(Canvas& canvas, int y, const std::vector<Phrase>& phrases) {
    constexpr int shortest_stub = 16;
    int x = 0;
    for (const auto& phrase : phrases) {
        const int room = canvas.width() - x;
        const bool may_cut = x == 0 || (&phrase == &phrases.back() && room >= shortest_stub) ||
                             phrase.style == Style::alarm;
        if (may_cut || canvas.width_of(phrase.text) <= room)
            x = canvas.write(x, y, phrase.text, phrase.style) + phrase_gap;
    }
}

void draw_notice(Canvas& canvas, Strip strip, const std::vector<Phrase>& paragraphs) {
    std::vector<Phrase> lines;
    for (const auto& paragraph : paragraphs)
        for (auto& line : wrapped(canvas, paragraph, std::min(canvas.width(), 76)))
            lines.push_back(std::move(line));
    int y = strip.top + std::max(0, (strip.lines - static_cast<int>(lines.size())) / 2);
    for (const auto& line : lines)
        if (y < strip.end())
            canvas.write((canvas.width() - canvas.width_of(line.text)) / 2, y++, line.text,
                         line.style);
}

std::vector<Phrase> status_phrases(const Heard& heard, const Stream* stream,
                                   SteadyClock::time_point now) {
    std::vector<Phrase> phrases;
    const auto& status = heard.status;
    if (status) phrases.push_back(state_phrase(*status));
    if (status) add_alarms(phrases, status->findings.alarms);
    if (const auto missed = stream ? stream->assembler.missed() : 0; missed > 0)
        phrases.push_back(
            {fmt::format("missed {} spectr{}", missed, missed == 1 ? "um" : "a"), Style::alarm});
    if (status) add_troubles(phrases, *status);
    if (const double age_s = stream ? seconds_in(now - stream->newest_at) : 0; stream && age_s >= 2)
        phrases.push_back({fmt::format("last {} {} ago", stream->swept ? "sweep" : "spectrum",
                                       format_duration(std::floor(age_s)))});
    const bool detects = status && status->findings.detection;
    if (const auto open = detects ? status->findings.detection->signals_open : 0; open > 0)
        phrases.push_back({fmt::format("{} signal{} open", open, open == 1 ? "" : "s")});
    if (stream) phrases.push_back({"RBW " + width_text(stream->axis.rbw_hz)});
    // The noise then looks higher than the RBW alone would have it.
    if (stream && stream->joined_bins > 1)
        phrases.push_back({fmt::format("max of {} bins", stream->joined_bins)});
    if (!status) return phrases;
    phrases.push_back({fmt::format("{} load {:.1f}%", status->backend, 100 * status->load),
                       status->load >= 1 ? Style::bold : Style::plain});
    if (status->fallback_reason)
        phrases.push_back({"no GPU: " + *status->fallback_reason, Style::faint});
    return phrases;
}

void draw_signals(Canvas& canvas, Strip strip, const std::deque<SeenSignal>& signals,
                  const Stream& stream) {
    if (strip.lines > 0 && signals.empty())
        canvas.write(0, strip.top, "no signal has begun or ended yet", Style::faint);
    const double fine_step_hz = stream.axis.step_hz / static_cast<double>(stream.joined_bins);
    int y = strip.top;
    for (const auto& signal : signals) {
        if (y == strip.end()) return;
        const auto style = signal.on_air ? Style::bold : Style::plain;
        const auto length = signal.on_air  ? "on the air"
                            : signal.ended ? "for " + format_duration(signal.duration_s)
                                           : "ended";
        draw_phrases(canvas, y++,
                     {{fmt::format("{} signal {:>12}", clock_text(signal.time_ns),
                                   frequency_text(signal.center_hz, fine_step_hz)),
                       style},
                      {fmt::format("{:6.1f} {}", signal.peak_db, stream.axis.unit), style},
                      {fmt::format("{:>8} wide", width_text(signal.bandwidth_hz)), style},
                      {length, style},
                      {signal.intermittent ? "in bursts" : "", style}});
    }
}

void draw_key_hints(Canvas& canvas, int y) {
    const KeyHelp hints[]{{"q", "quit"},
                          {"?", "help"},
                          {"space", "pause"},
                          {"+/-", "zoom"},
                          {canvas.abilities().unicode ? "←/→" : "h/l", "cursor"},
                          {"0", "reset"},
                          {"p", "pipeline"},
                          {"t", "trace"}};
    int x = 0;
    for (const auto& [keys, meaning] : hints) {
        if (x + canvas.width_of(keys) + 1 + canvas.width_of(meaning) > canvas.width()) return;
        x = canvas.write(x, y, keys, Style::bold);
        x = canvas.write(x + 1, y, meaning, Style::faint) + phrase_gap;
    }
}

void draw_help(Canvas& canvas, Strip strip) {
    static constexpr KeyHelp entries[]{{"+ -  Up Down", "zoom on the cursor, or else on the peak"},
                                       {"h l  Left Right", "move the cursor; at an edge, pan"},
                                       {"< >", "pan by half a screen"},
                                       {"0", "show everything, and drop the cursor"},
                                       {"p P  Tab", "next and previous pipeline"},
                                       {"t", "next trace"},
                                       {"s f", "slower and faster waterfall"},
                                       {"space", "pause"},
                                       {"q", "quit"},
                                       {"", ""},
                                       {"", "A '!' beside the waterfall marks a gap."},
                                       {"", "Press ? again to go back."}};
    constexpr int keys_width = 17, width = keys_width + 40;
    const int x = std::max(0, (canvas.width() - width) / 2);
    int y = strip.top + std::max(0, (strip.lines - static_cast<int>(std::size(entries))) / 2);
    for (const auto& [keys, meaning] : entries) {
        if (y == strip.end()) return;
        canvas.write(x, y, keys, Style::bold);
        canvas.write(x + keys_width, y++, meaning);
    }
}

}  // namespace spectrad::watch
