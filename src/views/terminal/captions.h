#pragma once

#include "views/terminal/canvas.h"
#include "views/terminal/scene.h"

// The parts of the screen that are words.

namespace spectrad::watch {

struct Phrase {
    std::string text;
    Style style = Style::plain;
};

/// In order, as many as fit. Only the first, the last and alarms are cut short instead.
void draw_phrases(Canvas& canvas, int y, const std::vector<Phrase>& phrases);

/// Broken into lines, in the middle of the strip.
void draw_notice(Canvas& canvas, Strip strip, const std::vector<Phrase>& paragraphs);

/// What is wrong comes first. `stream` may be null.
std::vector<Phrase> status_phrases(const Heard& heard, const Stream* stream,
                                   SteadyClock::time_point now);

void draw_signals(Canvas& canvas, Strip strip, const std::deque<SeenSignal>& signals,
                  const Stream& stream);

void draw_key_hints(Canvas& canvas, int y);
void draw_help(Canvas& canvas, Strip strip);

}  // namespace spectrad::watch
