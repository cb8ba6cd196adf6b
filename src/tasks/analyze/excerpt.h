#pragma once

#include <set>

#include "sources/playback.h"
#include "tasks/analyze/meter.h"
#include "views/pictures/frequency_scale.h"

namespace spectrad::analyze {

/// A stretch of a recording. Its seconds count from the recording's first sample, and run on
/// through lost samples and pauses.
class Excerpt final : public Source {
public:
    /// What can be known before any sample is read.
    struct Outline {
        std::optional<double> whole_s;                ///< Of the recording. A pipe does not tell.
        std::optional<double> end_s;                  ///< Of the excerpt.
        std::set<std::pair<double, double>> tunings;  ///< Each a centre and a rate.
    };

    /// The recording must be fit for a Playback, and have a start time.
    Excerpt(Input& input, Recording recording, std::uint32_t channel, report::Extent seconds);

    const Outline& outline() const noexcept { return outline_; }

    Pace pace() const noexcept override { return Pace::unpaced; }
    std::string name() const override { return name_; }
    const StreamInfo& info() const noexcept override { return info_; }
    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override;

private:
    double now_s() const noexcept;
    std::uint64_t samples_until(double time_s) const noexcept;
    void follow(const ReadResult& result);
    void show_progress();

    report::Extent seconds_;
    std::int64_t origin_ns_;
    Outline outline_;
    std::string name_;
    Playback playback_;
    StreamInfo info_;
    double anchor_s_ = 0;
    std::uint64_t since_anchor_ = 0;
    Meter meter_;
};

}  // namespace spectrad::analyze
