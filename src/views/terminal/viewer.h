#pragma once

#include "views/terminal/captions.h"
#include "views/terminal/keys.h"
#include "views/terminal/plot.h"

namespace spectrad::watch {

/// The live view without its input and output: updates and keys go in, and canvases come out.
class Viewer {
public:
    Viewer(std::string endpoint, SteadyClock::time_point now)
        : endpoint_{std::move(endpoint)}, heard_at_{now} {}

    void take(Update update, SteadyClock::time_point now);
    /// Why nothing is coming. It is shown until something does.
    void explain_silence(std::string why) { why_silent_ = std::move(why); }
    void act(Action action, SteadyClock::time_point now);
    void draw(Canvas& canvas, SteadyClock::time_point now);

private:
    struct Still {
        Stream stream;
        std::deque<SeenSignal> signals;
    };

    const Stream* stream() const { return paused_ ? &paused_->stream : scene_.stream(); }
    Panels panels() const;
    Reading peak() const;
    std::optional<Reading> under_cursor() const;

    void zoom(double by);
    void move_cursor(int step);
    void pan(double share);
    void change_pace(int step, SteadyClock::time_point now);

    std::optional<std::string> silence(SteadyClock::time_point now) const;
    void draw_title(Canvas& canvas) const;
    void draw_status(Canvas& canvas, int y, SteadyClock::time_point now) const;
    void draw_plots(Canvas& canvas, const Layout& layout, SteadyClock::time_point now);
    void draw_emptiness(Canvas& canvas, Strip strip, SteadyClock::time_point now) const;
    void draw_footer(Canvas& canvas, int y, SteadyClock::time_point now) const;

    const std::string endpoint_;
    Scene scene_;
    SteadyClock::time_point heard_at_;
    std::string why_silent_;
    std::optional<Still> paused_;
    Zoom zoom_;
    std::optional<double> cursor_hz_;
    Levels levels_;
    int columns_ = 1;  ///< Of the plots, as they were last drawn.
    bool helping_ = false;
    Note note_;
};

}  // namespace spectrad::watch
