#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <variant>

#include "core/event.h"
#include "core/spectra.h"
#include "core/status.h"

// Reads what wire.h writes. What is missing, or newer than this program, is no error.

namespace spectrad {

struct WireMessage {
    std::string topic;
    nlohmann::ordered_json header;
    std::vector<float> values;  ///< A spectrum's levels in dB, unchecked. Otherwise empty.

    /// None for anything that is not one of spectrad's messages.
    static std::optional<WireMessage> from(std::span<const std::string_view> parts);

    /// 0 if there is none.
    double number(const char* key) const;
    std::optional<std::uint64_t> count(const char* key) const;
    /// Printable, no longer than a screen could show, and empty for null.
    std::string text(const char* key) const;
};

/// One trace of one range, whose levels are finite or `absent`.
struct SpectraPart : Spectra {
    std::string trace_name;  ///< The levels of one that is unknown are in the mean's place.
    std::uint64_t range = 0, ranges_due = 1;
    std::uint64_t joined_bins = 1;  ///< Each level is the greatest of this many of the FFT's.
};

struct HeardStatus : Status {
    std::string state_name;  ///< It may be one that `state` cannot hold.
};

struct OtherEvent {
    std::string kind, reason;
};

/// All its text is printable. It has no content if its topic is newer than this program.
struct Update {
    Identity identity;
    std::variant<std::monostate, SpectraPart, HeardStatus, SignalEvent, Retuned, ClockStep,
                 AlarmEvent, FloorChange, OtherEvent>
        content;

    /// None unless it is spectrad's, and a spectrum's axis makes sense.
    static std::optional<Update> from(std::span<const std::string_view> parts);
};

/// Puts the sweeps of one trace of one pipeline back together.
class SweepAssembler {
public:
    struct Result {
        SpectraPart spectra;  ///< With all the ranges that came, which may be fewer than were due.
        bool after_gap = false;  ///< Samples were lost, messages missed, or the pipeline restarted.
    };

    /// What that part ends: its own sweep, and the one before if its last ranges were missed.
    std::vector<Result> add(const std::string& run, SpectraPart part);
    /// How many messages did not come.
    std::uint64_t missed() const { return missed_; }

private:
    std::optional<std::string> run_;
    std::uint64_t next_sequence_ = 0, missed_ = 0;
    Result open_;
};

}  // namespace spectrad
