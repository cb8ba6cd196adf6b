#include "observers/signals.h"

#include <cmath>
#include <utility>

#include "core/log.h"
#include "core/units.h"
#include "observers/detection/detector.h"

namespace spectrad {
namespace {

class SignalObserver final : public Observer {
public:
    SignalObserver(const DetectSettings& settings, std::string pipeline)
        : name_{std::move(pipeline)},
          max_open_{settings.max_open},
          threshold_given_{settings.threshold_db.has_value()},
          detector_{settings} {}

    void observe(const Spectra& spectra, News& news) override {
        detector_.add(spectra);
        pass_on(news);
        advise(detector_.threshold_db(), detector_.noise_reach_db(), detector_.dropped());
        if (const auto* const channel = told_of_bursts_ ? nullptr : detector_.too_brief()) {
            told_of_bursts_ = true;
            log::info(
                "{}: most bursts in channel '{}' are under three spectra of {} long, so it has no "
                "duty cycle; to get one, shorten 'spectrum.interval'",
                name_, channel->name, format_duration(spectra.duration_s));
        }
    }

    void interrupt(News& news) override {
        detector_.close_all();
        pass_on(news);
    }

    void distrust_clock() override { detector_.distrust_clock(); }

    /// The occupancy goes on when spectra do.
    void describe(Findings& findings, bool blind) const override {
        auto& status = findings.detection ? *findings.detection : findings.detection.emplace();
        detector_.describe(status);
        if (blind) status.forget_figures();
    }

private:
    void pass_on(News& news) {
        news.insert(news.end(), detector_.news().begin(), detector_.news().end());
        detector_.news().clear();
        news.insert(news.end(), detector_.floor_changes().begin(), detector_.floor_changes().end());
        detector_.floor_changes().clear();
    }

    void advise(double threshold_db, double noise_reach_db, std::uint64_t dropped) {
        if (noise_reach_db > 0 && !std::exchange(advised_, true) &&
            threshold_db <= noise_reach_db) {
            if (threshold_given_)
                log::warning(
                    "{}: noise alone will cross a threshold of {:g} dB; raise it to {:g} dB, "
                    "average more frames, or set 'min_duration'",
                    name_, threshold_db, std::ceil(noise_reach_db));
            else
                log::info("{}: the threshold is {:.1f} dB, since noise would cross a lower one",
                          name_, threshold_db);
        }
        if (dropped > dropped_when_warned_ && overflow_warning_.allow()) {
            dropped_when_warned_ = dropped;
            log::warning(
                "{}: {} signal(s) so far found {} others open, and were dropped; raise 'threshold' "
                "or 'max_open'",
                name_, dropped, max_open_);
        }
    }

    const std::string name_;
    const std::uint32_t max_open_;
    const bool threshold_given_;
    detection::Detector detector_;
    bool advised_ = false, told_of_bursts_ = false;
    std::uint64_t dropped_when_warned_ = 0;
    log::RateLimit overflow_warning_;
};

}  // namespace

std::unique_ptr<Observer> make_signal_observer(const DetectSettings& settings,
                                               std::string pipeline) {
    return std::make_unique<SignalObserver>(settings, std::move(pipeline));
}

}  // namespace spectrad
