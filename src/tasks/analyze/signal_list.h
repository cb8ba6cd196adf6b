#pragma once

#include "core/event.h"
#include "tasks/analyze/archive.h"
#include "tasks/analyze/signal_sorter.h"

namespace spectrad::analyze {

/// Gives each unit a number, so that a signal can be kept as plain bytes.
class UnitBook {
public:
    /// Throws InputError for more units than there can be.
    std::uint16_t number_of(std::string_view unit);
    std::string_view name_of(std::uint16_t number) const { return names_[number]; }

private:
    std::vector<std::string> names_;
};

/// Writes --signals and --emitters.
class SignalList {
public:
    SignalList(const Request& request, const Results& results, Scan::Clock clock);

    /// In any order, and each just once.
    void add(const SignalEvent& signal);
    /// Writes those that overlap `time` and any --band. Throws InputError if they have two units.
    void finish(history::TimeSpan time);

private:
    void write_emitters(const Emitters& emitters) const;

    const Request& request_;
    const Results& results_;
    const Scan::Clock clock_;
    SignalSorter by_time_;
    UnitBook units_;
};

}  // namespace spectrad::analyze
