#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/errors.h"
#include "core/frequency_range.h"
#include "core/read_result.h"
#include "core/sample_format.h"
#include "sources/live/radio_settings.h"

namespace spectrad {

/// A change to a radio that is streaming. What is not set stays as it is.
struct Retune {
    std::optional<double> center_hz;
    std::optional<Gain> gain;
};

/// What the radio has after a change.
struct Tuned {
    double center_hz = 0;
    std::optional<Gain> gain;  ///< None if no overall gain has been set.
    bool confirmed = false;    ///< These were read back from the radio, and not only asked of it.
    std::vector<std::string> warnings;
};

/// What the user asked of a source. Either may be left to a recording.
struct Tuning {
    std::optional<double> sample_rate_hz;
    std::optional<double> center_hz;  ///< At the radio's input, after any converter.
    std::vector<FrequencyRange>
        sweep;  ///< Likewise: what it will be swept over, in ascending order.
    /// Its pipeline sweeps or detects, which automatic gain spoils: a radio whose settings name no
    /// gain of any kind is set to the middle of its range.
    bool wants_steady_gain = false;

    bool operator==(const Tuning&) const = default;
};

/// What a source's samples are.
struct StreamInfo {
    SampleFormat format = SampleFormat::cu8;
    /// The level of a full-scale sample, once scaled as its format says: 1, unless a radio fills
    /// only part of its format's range, as 12 bits in cs16 do (2048/32768).
    double full_scale = 1;
    /// The signal is real: it is in I, Q is zero, and its spectrum is one-sided.
    bool real = false;
    double sample_rate_hz = 0;
    double center_hz = 0;
    /// A recording's own time for the first sample read after this description took effect.
    std::optional<std::int64_t> start_time_ns;
    /// A recording's length, where it is known. One that loops counts once.
    std::optional<std::uint64_t> samples;
    /// The rate only stands in for the one in a pipe's header, which has not come yet.
    bool rate_pending = false;
    /// Its samples lie in a regular file, so a read never waits for another program.
    bool stored = false;
    /// About how much is discarded after a retune.
    double settle_s = 0;
    /// The gain that the radio really has, where more is louder. None if it is not known.
    std::optional<Gain> gain;
    /// The driver's `gain` is a reduction, so that more is quieter.
    bool gain_key_is_reduction = false;
    /// The share of full scale at which the radio's converter clips.
    double clip_level = 1;
    /// The width of the radio's own filter, where that is known to be less than the rate.
    std::optional<double> bandwidth_hz;
    /// Rates that this kind of radio is often left at, by which one that ignores ours is known.
    std::vector<double> usual_rates_hz;
    /// For a person to choose from, once the radio is open. Empty if it lists none.
    std::vector<double> listed_rates_hz;
    /// Likewise, the ends of its `gain` as the driver counts it. Equal if they are not known.
    double least_gain_db = 0, most_gain_db = 0;
    /// What the radio made of its settings when it was opened.
    std::vector<std::string> warnings;
    /// It is live, but what is not read just now waits for us, as it does behind TCP.
    bool can_wait = false;
    /// It is not live, in that it waits, but its samples are being taken now.
    bool live_pipe = false;

    struct Whole {
        double center_hz = 0, sample_rate_hz = 0;
        bool real = false;

        bool operator==(const Whole&) const = default;
    };
    std::optional<Whole> whole;  ///< For a zoom: the stream that it is cut from.

    bool operator==(const StreamInfo&) const = default;
};

enum class Pace {
    unpaced,  ///< Gives samples as fast as they are taken, and waits for the engine.
    paced,    ///< Gives samples at their rate, and waits for the engine.
    live,     ///< Cannot wait long: what does not fit is dropped and counted.
};

/// A live source cannot be opened, and waiting will not help, though its settings are valid.
class SourceRefused : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A stream of samples. Its constructor checks what it can without touching hardware or the
/// network, and throws InputError. Every other call comes from the pipeline's capture thread, which
/// is abandoned at shutdown if a driver never returns.
class Source {
public:
    virtual ~Source() = default;

    virtual Pace pace() const noexcept = 0;

    /// For messages: a quoted path, an address or a device.
    virtual std::string name() const = 0;

    /// Before open(), what the settings lead one to expect; afterwards, what the device accepted.
    virtual const StreamInfo& info() const noexcept = 0;

    /// Settings that are valid but unlikely to work, as far as is known without the device.
    virtual std::vector<std::string> doubts() const { return {}; }

    /// Reaches the device, applies every setting and starts the stream. It is called once the
    /// engine is ready. If a live source throws, it is closed and tried again after a pause, unless
    /// it throws InputError or SourceRefused, which say that no retry can help.
    virtual void open() {}
    virtual void close() noexcept {}

    /// Writes whole samples to `into`, which has room for a whole number of them and at least one.
    /// Only the status `ok` writes any. Does not allocate on that path, and does not keep `into`.
    virtual ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) = 0;

    /// Whether retune() can be called. Any thread.
    virtual bool tunable() const noexcept { return false; }
    /// Changes an open radio, now and at every later open(). The next read gives `changed`,
    /// and those after it `settling` for all that may be from before. If it throws,
    /// the old settings hold; InputError says that this radio cannot do that.
    virtual Tuned retune(const Retune&) { throw InputError{name() + " cannot be tuned"}; }

    /// The cause of the last `disconnected` or `failed`, in words for the user.
    virtual std::string problem() const { return {}; }
};

/// From Source::open(): the radio is there, but its driver would not take a setting. Drivers say
/// the same when a transfer fails, so unlike InputError it is worth another try.
class SettingRefused : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace spectrad
