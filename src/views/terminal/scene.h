#pragma once

#include <map>
#include <utility>

#include "formats/wire_reader.h"
#include "views/terminal/history.h"

namespace spectrad::watch {

/// One trace of one pipeline.
struct Stream {
    void add(SweepAssembler::Result result, SteadyClock::time_point now, double row_period_s);

    SweepAssembler assembler;
    History history;
    std::vector<FrequencyRange> bands;  ///< Of the newest whole spectrum or sweep.
    Axis axis;                          ///< Of the newest range.
    std::uint64_t joined_bins = 1;
    bool swept = false;
    SteadyClock::time_point newest_at;
};

struct SeenSignal : SignalEvent {
    SteadyClock::time_point told_at;
    bool on_air = false;  ///< With `ended` false too, its end did not reach us.
};

/// Something to say for a few seconds.
struct Note {
    std::string text;
    SteadyClock::time_point at;
};

/// A node, and one of its pipelines.
using Speaker = std::pair<std::string, std::string>;

/// All that has been heard from one pipeline.
struct Heard {
    std::string run;
    SteadyClock::time_point at;
    std::optional<HeardStatus> status;
    std::map<std::string, Stream> traces;
    std::deque<SeenSignal> signals;  ///< The latest news first.
    Note note;
};

/// What an endpoint has published, in bounded memory, and which part of it is chosen.
class Scene {
public:
    void take(Update update, SteadyClock::time_point now);

    /// Each takes +1 or -1, and goes round.
    void choose_pipeline(int step);
    void choose_trace(int step);

    /// Null until something has been heard.
    const Heard* pipeline() const;
    /// Null until the pipeline has sent a spectrum.
    const Stream* stream() const;
    /// Such as "demo/mean on attic (1 of 3)".
    std::string title() const;

    double row_period_s = 0.2;

private:
    Heard& entry_for(const Speaker& speaker);
    void take_spectrum(Heard& heard, SpectraPart part);
    const std::pair<const std::string, Stream>* chosen_trace() const;

    std::map<Speaker, Heard> pipelines_;
    Speaker chosen_;
    bool chosen_by_user_ = false;
    std::string trace_ = "mean";
};

}  // namespace spectrad::watch
