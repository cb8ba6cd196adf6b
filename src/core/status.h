#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/gain.h"
#include "core/names.h"

// docs/clients.md gives the meaning of each field.

namespace spectrad {

/// Who is speaking.
struct Identity {
    std::string node;
    std::string pipeline;
    std::string run;
};

enum class State { running, waiting_for_source, waiting_for_subscriber, finished, failed };

inline constexpr std::array<Named<State>, 5> state_names{{
    {"running", State::running},
    {"waiting_for_source", State::waiting_for_source},
    {"waiting_for_subscriber", State::waiting_for_subscriber},
    {"finished", State::finished},
    {"failed", State::failed},
}};

constexpr std::string_view name_of(State state) { return name_in(state_names, state); }

/// A named channel. It has no figures until a spectrum has covered it.
struct ChannelStatus {
    std::string name;
    std::optional<double> power_db;
    std::optional<double> occupancy;
    std::optional<double> duty_cycle;
};

struct DetectionStatus {
    std::uint64_t signals = 0;
    std::uint64_t signals_open = 0;
    std::uint64_t signals_dropped = 0;  ///< For want of room among the open ones.
    std::string_view power_unit;        ///< Of the channels.
    std::vector<ChannelStatus> channels;
    std::optional<double> noise_floor_db;
    std::string_view floor_unit;  ///< The spectra's.

    void forget_figures() {
        noise_floor_db.reset();
        for (auto& each : channels) each.power_db = each.occupancy = each.duty_cycle = std::nullopt;
    }
};

/// Both are none while they cannot be known.
struct AlarmStatus {
    std::string name;
    std::optional<bool> raised;
    std::optional<double> level_db;
    std::string_view unit;  ///< "dBFS" or "dBm"; "dB" over a reference.
};

/// What a pipeline's observers have found.
struct Findings {
    std::optional<DetectionStatus> detection;
    std::vector<AlarmStatus> alarms;
};

/// What an output says of itself. Status, metrics and health are all made from it: one of the kind
/// "log" has the metrics `log_KEY_total` and `log_failing`.
struct OutputStatus {
    struct Figure {
        std::string_view key, help;
        std::uint64_t value = 0;
        bool only_rises = true;
    };
    std::string_view kind;
    std::string_view list;     ///< Of the status header, in which it is an entry.
    Named<std::string> label;  ///< What tells it from others of its kind, such as its "path".
    std::vector<Figure> figures;
    std::optional<std::string> problem;  ///< Why it cannot do its work just now.
};

struct Status {
    std::int64_t time_ns = 0;
    State state = State::running;
    std::optional<std::string> reason;  ///< Why it failed, waits, or has wrong or no spectra.
    std::string backend;
    std::string device;
    std::optional<std::string> fallback_reason;
    std::uint64_t position = 0;
    std::uint64_t samples_used = 0;
    std::uint64_t samples_lost = 0;
    std::uint64_t samples_discarded = 0;
    std::uint64_t spectra = 0;
    std::uint64_t spectra_withheld = 0;
    double load = 0;
    double clipped_fraction = 0;
    Findings findings;
    std::vector<OutputStatus> outputs;
    std::optional<Gain> gain;  ///< This and `tuning` are as in the spectra to come.
    std::uint64_t tuning = 0;

    // The rest is for the operator, and is not published.
    bool has_engine = false;   ///< Until it has, the status names no backend.
    bool stalled = false;      ///< It should be making progress, and only a restart can help.
    bool driver_hung = false;  ///< A call into its source is long overdue, in whatever state.
    std::uint64_t opens = 0, outages = 0, refusals = 0, reconnects = 0, failovers = 0;
    std::uint64_t gpu_bytes_read = 0;
    double center_hz = 0, sample_rate_hz = 0;
    /// Why spectra are wrong or missing just now, though the source is there.
    std::optional<std::string> data_problem;
};

}  // namespace spectrad
