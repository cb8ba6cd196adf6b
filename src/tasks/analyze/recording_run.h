#pragma once

#include <functional>

#include "analysis/plan.h"
#include "core/event.h"
#include "core/status.h"
#include "tasks/analyze/excerpt.h"
#include "tasks/analyze/request.h"

namespace spectrad::analyze {

/// Takes a recording through a Station: prepare(), and then run(). Each step throws InputError,
/// in whose words the caller should put the flags with naming_flags().
class RecordingRun {
public:
    /// Both must outlive it.
    RecordingRun(const RecordingRequest& request, Input& input);

    /// All that the recording consists of.
    const std::vector<std::filesystem::path>& files() const noexcept { return files_; }
    const Facts& facts() const noexcept { return facts_; }
    std::uint32_t channels() const noexcept { return channels_; }
    /// The time of the recording's first sample, or 0.
    std::int64_t origin_ns() const noexcept {
        return facts_.start_time_ns ? facts_.start_time_ns->value : 0;
    }
    /// The seconds from that which a time range means. Throws InputError.
    report::Extent seconds_of(const TimeRange& range) const;
    double start_s() const noexcept { return start_s_; }
    /// Of the part to be analysed. A pipe does not tell.
    std::optional<double> length_s() const noexcept { return length_s_; }
    /// That which is analysed, so in a zoom the zoom's.
    double sample_rate_hz() const noexcept { return stream_.sample_rate_hz; }
    Plan plan_for(const PipelineSettings& settings) const;

    /// `settings` are the request's, with the caller's own choice of sizes.
    void prepare(PipelineSettings settings);
    const Plan& plan() const { return plan_.value(); }
    /// Those that the spectra will have, one for each tuning.
    const std::vector<Axis>& axes() const noexcept { return axes_; }

    /// Calls both on other threads, one at a time. Returns the exit status; if that is not 0, the
    /// cause has been logged. Logs the notes as warnings.
    int run(std::function<void(const Spectra&)> take,
            std::function<void(const SignalEvent&)> take_signal = {});
    const Status& status() const noexcept { return status_; }

private:
    const RecordingRequest& request_;
    Input& input_;
    std::vector<std::filesystem::path> files_;
    Facts facts_;
    std::uint32_t channels_ = 1;
    double start_s_ = 0;
    std::optional<double> length_s_;
    std::unique_ptr<Excerpt> source_;
    StreamInfo stream_;
    PipelineSettings settings_;
    std::optional<Plan> plan_;
    std::vector<Axis> axes_;
    Status status_;
};

/// What a reader of the numbers must know.
std::vector<std::string> notes_on(const Status& status);

}  // namespace spectrad::analyze
