#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/recordings/clip.h"
#include "sinks/output.h"

namespace spectrad::iq {

/// What makes a clip, besides `ctl capture`. ClipPlanner::note() turns its events into entries.
enum class Trigger { signal, alarm, manual };

struct ClipSettings {
    std::string folder;
    Trigger trigger = Trigger::signal;
    double before_s = 0.1, after_s = 0.1;
    std::optional<double> buffer_s;
    std::optional<double> sample_rate_hz;
    std::optional<SampleFormat> format;
    ClipNaming naming = ClipNaming::rtl_433;
    std::uint64_t most_bytes = 1'000'000'000;
    bool lazy = false;  ///< The folder is left alone until the first clip.

    // Of a clip of these samples.
    SampleFormat format_for(const SampleStream& stream) const {
        return format.value_or(sample_rate_hz ? SampleFormat::cs16 : stream.format);
    }
    SampleType type_for(const SampleStream& stream) const;
    double bytes_per_second(const SampleStream& stream) const;

    bool operator==(const ClipSettings&) const = default;
};

/// How much is kept in memory, and for how long.
struct ClipSizes {
    static constexpr std::uint64_t most_memory_bytes = 512 << 20;
    /// The least time from a clip's being due to the loss of its first sample.
    static constexpr double writing_s = 1;

    ClipSizes(const ClipSettings& settings, const RunOutline& run);

    /// It may be over the limit.
    std::uint64_t memory_bytes(const SampleStream& stream) const;

    double buffer_s = 0;
    double longest_s = 0;  ///< Of a clip: the buffer, or what `max_size` has room for.
    double reach_s = 0;    ///< What resampling needs on each side.
    /// How long after a moment all its signals are known, once its spectra are computed.
    double signal_delay_s = 0;
    std::uint64_t unanalysed_samples = 0;  ///< At most.
};

}  // namespace spectrad::iq
