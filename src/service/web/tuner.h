#pragma once

#include <map>

#include "service/control_commands.h"

namespace spectrad::web {

/// Carries out the page's commands, which docs/operating.md lists. It asks nobody's right to give
/// them. Event loop only.
class Tuner {
public:
    using Reply = ControlServer::Reply;

    explicit Tuner(const Controls& controls);
    ~Tuner();

    /// JSON: what each pipeline has, and could have instead. tuner.js declares it.
    std::string description() const;
    /// Calls `reply` once, now or later.
    void serve(const std::string& request, const Reply& reply);

private:
    struct Command;

    void begin_next();
    void carry_out(const Command& command);
    void tune(const Command& command, const Runner& runner);
    void set(const Command& command, const Runner& runner);
    void zoom(const Command& command, const Runner& runner);
    void adjust(Supervisor::Edit edit, const Reply& reply);
    std::vector<double> rates_of(const Runner& runner, const SourceState& source) const;

    const Controls& controls_;
    /// One at a time, so that each is checked against what the last has left. The first is under
    /// way.
    std::list<Command> waiting_;
    /// What each source had before the page changed it, so that there is a way back.
    std::map<std::string, double> first_rates_hz_;
};

}  // namespace spectrad::web
