#pragma once

#include "core/clock.h"
#include "engine/compute_settings.h"
#include "engine/gpu/driver_thread.h"
#include "engine/gpu/spot_check.h"

namespace spectrad::gpu {

struct FailoverSettings {
    CpuSettings cpu;
    bool device_is_cpu = false;
    std::uint32_t compute_units = 4;
    bool leaves_slow_gpu = false;  ///< The CPU takes over from one that a live source outruns.
    SpotCheckRate spot_checks;
    Patience at_start = patience_at_start;
    /// The least for a batch. It leaves time to hand over within 2 s.
    std::chrono::milliseconds hang_after{1200};
    /// The wait before a retry doubles with each failure or attempt, from the first to the longest.
    SteadyClock::duration first_retry = std::chrono::seconds{2};
    SteadyClock::duration longest_retry = std::chrono::minutes{5};
    /// Runs on a retry's thread before the driver is entered again. It throws, or gives the factory
    /// to use, and must own all that it uses. Without it, a retry uses the first factory.
    std::function<EngineFactory(const std::stop_token&)> probe;
};

/// Notices an engine that is the reason why a live source's slots stay full.
class PaceWatch {
public:
    /// Long enough for a governor to raise the clock, and no longer than a radio's ring lasts.
    static constexpr std::chrono::milliseconds span{500};

    /// Call it for each batch, which stood for `signal_s` and was waited for from `start` to `end`.
    /// Gives the engine's speed, as a share of real time, if that has been too low for a whole
    /// span.
    std::optional<double> note(bool behind, double signal_s, SteadyClock::time_point start,
                               SteadyClock::time_point end) noexcept {
        if (!behind) restart();
        if (!behind) return std::nullopt;
        if (batches_++ == 0) {
            start_ = start;
            signal_s_ = waited_s_ = 0;
        }
        signal_s_ += signal_s;
        waited_s_ += seconds_in(end - start);
        if (end - start_ < span || batches_ < 2) return std::nullopt;
        restart();
        const double passed_s = seconds_in(end - start_);
        // It is catching up, or the time goes elsewhere.
        if (signal_s_ >= passed_s || waited_s_ < passed_s / 2) return std::nullopt;
        return signal_s_ / passed_s;
    }

    void restart() noexcept { batches_ = 0; }

private:
    unsigned batches_ = 0;
    SteadyClock::time_point start_;
    double signal_s_ = 0, waited_s_ = 0;
};

/// Points times radix-2 passes, for one frame of that size.
double work_in_frame(std::uint32_t size);

/// How long a healthy device may need for `work` while `users` pipelines share it.
Patience patience_for(const FailoverSettings& settings, double work, unsigned users);

/// An engine that computes on the factory's engine while that works, and on the CPU while it does
/// not. After an error or a hang it tries a new one; after a wrong result, never; and after
/// it was too slow, only if the CPU proves slower.
/// Throws if the first one cannot be made. `stop` cuts every wait for the driver short.
std::unique_ptr<Engine> make_failover_engine(EngineFactory factory,
                                             const FailoverSettings& settings,
                                             const std::stop_token& stop);

/// The same, but it starts on the CPU for `reason`, and first tries the settings' probe after
/// `wait`. `job` is as the GPU's engine will have it.
std::unique_ptr<Engine> make_waiting_engine(const Job& job, const std::string& reason,
                                            SteadyClock::duration wait,
                                            const FailoverSettings& settings,
                                            const std::stop_token& stop);

}  // namespace spectrad::gpu
