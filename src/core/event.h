#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/frequency_range.h"
#include "core/gain.h"

// docs/clients.md gives the meaning of each field.

namespace spectrad {

/// A signal that has ended, or has lasted long enough to be announced.
struct SignalEvent {
    std::uint64_t id = 0;
    bool ended = false;
    std::int64_t time_ns = 0;
    double duration_s = 0, center_hz = 0, bandwidth_hz = 0, peak_db = 0;
    std::uint64_t first_sample = 0;  ///< That of its first spectrum. It is not published.
    std::string_view unit;           ///< Of `peak_db`.
    bool intermittent = false;       ///< It was off for most of the time that it was listened to.
};

struct AlarmEvent {
    std::string name;
    bool raised = false;
    std::int64_t time_ns = 0;  ///< When the condition began, or ceased.
    double level_db = 0;
    std::string_view unit;
    // These are not published.
    std::uint64_t first_sample = 0;  ///< At `time_ns`.
    FrequencyRange span;
};

/// The noise floor has jumped over much of the band.
struct FloorChange {
    std::int64_t time_ns = 0;
    double change_db = 0;
};

struct Retuned {
    std::int64_t time_ns = 0;
    double center_hz = 0;
    std::optional<Gain> gain;
};

struct ClockStep {
    std::int64_t time_ns = 0;
    double step_s = 0;
};

/// Another engine has taken over: the CPU's after a failure, or else the GPU's again.
struct EngineSwitch {
    struct Failure {
        std::string_view cause;
        std::string reason;
        std::optional<std::uint64_t> first_suspect_sequence;
    };
    std::int64_t time_ns = 0;
    std::string backend, device;
    std::optional<Failure> failure;
};

/// Both files of an IQ clip are whole.
struct ClipEvent {
    std::string path;
    std::int64_t time_ns = 0;
    double duration_s = 0, center_hz = 0, sample_rate_hz = 0;
};

using Event =
    std::variant<SignalEvent, Retuned, ClockStep, EngineSwitch, ClipEvent, AlarmEvent, FloorChange>;

inline std::int64_t time_ns_of(const Event& event) {
    return std::visit([](const auto& what) { return what.time_ns; }, event);
}

}  // namespace spectrad
