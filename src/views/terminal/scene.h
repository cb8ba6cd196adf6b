#pragma once

#include <map>
#include <tuple>

#include "views/terminal/update.h"

namespace spectrad::watch {

/// One trace of one pipeline.
class Stream {
public:
    void add(const Update& update, SpectrumUpdate spectrum, SteadyClock::time_point now,
             double row_period_s);

    History history;
    std::vector<Band> bands;  ///< Of the newest whole spectrum or sweep.
    std::string unit;
    double rbw_hz = 0, step_hz = 0;
    bool swept = false;
    std::uint64_t missed = 0;
    SteadyClock::time_point newest_at;

private:
    void follow(const std::string& run, std::uint64_t sequence);
    void close_row(SteadyClock::time_point now, double row_period_s);

    std::optional<std::string> run_;
    std::uint64_t next_sequence_ = 0;
    bool gap_ = false;
    // The sweep whose ranges are coming in.
    std::vector<Segment> ranges_;
    std::optional<std::uint64_t> sweep_;
    std::uint64_t ranges_due_ = 1;
    std::int64_t time_ns_ = 0;
};

struct SeenSignal : SignalUpdate {
    std::int64_t start_ns = 0;
    SteadyClock::time_point told_at;
    bool on_air = false;  ///< With `ended` false too, its end did not reach us.
};

/// Something to say for a few seconds.
struct Note {
    std::string text;
    SteadyClock::time_point at;
};

struct Speaker {
    std::string node, pipeline;

    bool operator==(const Speaker&) const = default;
    bool operator<(const Speaker& other) const {
        return std::tie(node, pipeline) < std::tie(other.node, other.pipeline);
    }
};

/// All that has been heard from one pipeline.
struct Heard {
    std::string run;
    SteadyClock::time_point at;
    std::optional<StatusUpdate> status;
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
    void take_spectrum(Heard& heard, const Update& update, SpectrumUpdate spectrum);
    const std::pair<const std::string, Stream>* chosen_trace() const;

    std::map<Speaker, Heard> pipelines_;
    Speaker chosen_;
    bool chosen_by_user_ = false;
    std::string trace_ = "mean";
};

}  // namespace spectrad::watch
