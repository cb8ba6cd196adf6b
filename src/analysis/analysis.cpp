#include "analysis/analysis.h"

#include <algorithm>

#include "analysis/sample_tap.h"
#include "analysis/stage.h"
#include "analysis/zoom.h"
#include "analysis/zoom_plan.h"
#include "core/units.h"
#include "receiver/clip_meter.h"

namespace spectrad {

Analysis::Analysis(PipelineSettings settings, std::shared_ptr<Receiver> receiver,
                   std::unique_ptr<Feed> feed, EngineMaker make_engine, Sinks sinks)
    : settings_{std::move(settings)},
      receiver_{std::move(receiver)},
      feed_{tapped_for(sinks, zoomed(std::move(feed)))},
      make_engine_{std::move(make_engine)},
      reporter_{settings_, std::move(sinks), *receiver_, zoom_},
      intake_{settings_.name, *feed_, *receiver_, reporter_.counters(),
              reporter_.earlier_tunings()} {
    receiver_->monitor().add(*this);
}

Analysis::~Analysis() { receiver_->monitor().remove(*this); }

std::unique_ptr<Feed> Analysis::zoomed(std::unique_ptr<Feed> whole) {
    if (!settings_.zoom) return whole;
    auto zoom = std::make_unique<Zoom>(settings_, std::move(whole));
    zoom_ = zoom.get();
    return zoom;
}

std::unique_ptr<Feed> Analysis::tapped_for(const Sinks& sinks, std::unique_ptr<Feed> feed) {
    if (settings_.sweep || std::ranges::none_of(sinks, &Sink::wants_samples)) return feed;
    return tapped(std::move(feed), settings_.conditioning,
                  [this](const SampleBlock& block) { reporter_.publish(block); });
}

void Analysis::stop() noexcept {
    reporter_.lose_patience();
    stop_.request_stop();
    feed_->stop();
}

std::optional<Analysis::Ending> Analysis::ending(SteadyClock::time_point deadline) const {
    std::unique_lock lock{ending_mutex_};
    if (deadline > SteadyClock::now())
        ended_.wait_until(lock, deadline, [this] { return ending_.has_value(); });
    return ending_;
}

void Analysis::fail_afterwards(const std::string& reason) {
    reporter_.fail_afterwards(reason);
    const std::lock_guard lock{ending_mutex_};
    ending_ = Ending::failed;
}

double Analysis::center_hz(double radio_hz) const {
    if (zoom_) return zoom_->center_hz();
    const auto& sweep = settings_.sweep;
    return sweep ? (sweep->ranges.front().start_hz + sweep->ranges.back().stop_hz) / 2
                 : settings_.conditioning.antenna_hz(radio_hz);
}

Status Analysis::status() {
    auto now = reporter_.status();
    now.center_hz = center_hz(now.center_hz);
    return now;
}

void Analysis::require_tunable(const Retune& of_radio, std::optional<double> zoom_hz) {
    if ((!zoom_hz || of_radio.gain) && !receiver_->tunable())
        throw InputError{name() +
                         " has no radio to tune; only soapy, rtl_tcp and simulated sources have"};
    if (settings_.sweep && of_radio.center_hz)
        throw InputError{
            name() + " sweeps, so it has no one frequency to tune; change its 'ranges' and reload"};
    const auto now = status();
    const auto source = receiver_->monitor().state();
    const bool left_behind = zoom_ && now.state == State::waiting_for_source && !source.absence;
    if (now.state != State::running && !left_behind)
        throw std::runtime_error{fmt::format("{} cannot be tuned in the state {}{}", name(),
                                             name_of(now.state),
                                             now.reason ? ": " + *now.reason : "")};
    if (const auto problem =
            zoom_hz ? zoom_problem(settings_, source.stream, *zoom_hz) : std::nullopt)
        throw InputError{fmt::format("{} cannot be moved there: {}", name(), *problem)};
}

RetuneOutcome Analysis::retune(Retune change) {
    const auto zoom_hz = zoom_ ? std::exchange(change.center_hz, std::nullopt) : std::nullopt;
    require_tunable(change, zoom_hz);
    if (change.center_hz) change.center_hz = settings_.conditioning.radio_hz(*change.center_hz);
    const auto source = receiver_->monitor().state();
    const RetuneOutcome as_it_is{
        {.gain = source.stream.gain, .confirmed = true}, source.stream.gain, source.tuning};
    auto tuned = zoom_hz && !change.gain ? as_it_is : receiver_->retune(change);
    if (zoom_hz) {
        zoom_->move_to(*zoom_hz);
        retuned(tuned);
    }
    tuned.tuning -= reporter_.earlier_tunings();
    if (zoom_) tuned.tuning += zoom_->moves();
    tuned.center_hz = center_hz(tuned.center_hz);
    const auto gain = !tuned.gain             ? ""
                      : tuned.gain->automatic ? ", gain auto"
                                              : fmt::format(", gain {:g} dB", tuned.gain->db);
    log::info("{}: tuned to {}{}", name(), format_si(tuned.center_hz, "Hz"), gain);
    for (const auto& warning : tuned.warnings) log::warning("{}: {}", name(), warning);
    return tuned;
}

void Analysis::vet(const Retune& change, const StreamInfo& now) const {
    if (!settings_.calibration) return;
    if (change.gain && change.gain->automatic)
        throw InputError{name() + " is calibrated, so its gain cannot be automatic"};
    if (change.gain && settings_.calibration->staged_gain)
        throw InputError{
            name() + " is calibrated for the stages in its 'gains', which a new gain would undo"};
    require_calibrated(
        settings_, change.center_hz.value_or(now.center_hz), now.sample_rate_hz,
        settings_.calibration->gain_after(change.gain ? change.gain : receiver_->retuned().gain));
}

void Analysis::retuned(const Tuned& tuned) {
    reporter_.send(Retuned{utc_now_ns(), center_hz(tuned.center_hz), tuned.gain});
    if (zoom_) reporter_.source_changed();  // It may have left the band, or be back in it.
}

Analysis::Ending Analysis::run() noexcept {
    auto ending = Ending::finished;
    std::optional<std::string> failure;
    const auto attempt = [&](Ending on_failure, auto action) {
        try {
            action();
        } catch (const std::exception& error) {
            if (failure || (stop_.stop_requested() && on_failure == Ending::no_engine)) return;
            const bool users = dynamic_cast<const InputError*>(&error) != nullptr;
            ending = users ? Ending::bad_input : on_failure;
            failure = dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
            log::error("{}: {}", name(), *failure);
        }
    };
    // The source is opened only when the engine is ready, so that a slow start loses nothing.
    attempt(Ending::no_engine, [&] { start_stage(); });
    if (stage_) attempt(Ending::failed, [&] { stream(); });
    feed_->stop();  // Those who share the source need not wait for what follows.
    receiver_->monitor().remove(*this);
    attempt(Ending::failed, [&] { end_stage(); });
    attempt(Ending::failed, [&] {
        reporter_.conclude(failure);
        reporter_.flush();
    });

    const auto last = reporter_.status();
    if (!failure)
        log::info("{}: finished: {} spectra; {} samples used, {} lost, {} discarded{}", name(),
                  last.spectra, last.samples_used, last.samples_lost, last.samples_discarded,
                  last.clipped_fraction >= notable_clipping
                      ? fmt::format("; about {:.1f}% were clipped", 100 * last.clipped_fraction)
                      : "");
    // Last, since a driver may hang in these too.
    feed_->close();
    stage_.reset();

    const std::lock_guard lock{ending_mutex_};
    if (!ending_) ending_ = ending;
    ended_.notify_all();
    return ending;
}

void Analysis::start_stage() {
    stage_.reset();
    const auto plan = make_plan(settings_, feed_->info(), receiver_->pace());
    auto engine = make_engine_(plan.job, stop_.get_token());
    reporter_.engine_ready(engine->status());
    stage_ = std::make_unique<Stage>(plan, std::move(engine), reporter_, progress_);
    intake_.attach(plan, stage_->engine().job(), stage_->ring());
}

void Analysis::end_stage() {
    if (intake_.detach()) stage_->drain();
}

void Analysis::stream() {
    if (!reporter_.await_subscribers()) return;
    for (auto step = intake_.step(); step != Intake::Step::ended; step = intake_.step()) {
        if (stop_.stop_requested()) return;
        if (step == Intake::Step::plan_outdated) adapt_to_source();
    }
    // A pipe's length is known only now. One that joined too late for a frame is no short input.
    if (!joins_ && !stop_.stop_requested() && !stage_->ring().closed())
        require_one_frame(analysed_name(settings_, receiver_->source_name()),
                          reporter_.counters().position, stage_->engine().job().size);
}

void Analysis::adapt_to_source() {
    constexpr std::chrono::milliseconds slow_start{250};  // Longer than a radio surely buffers.
    const auto& stream = feed_->info();
    log::info("{}: {} gives {} at {}", name(), analysed_name(settings_, receiver_->source_name()),
              name_of(stream.format), format_si(stream.sample_rate_hz, "S/s"));
    const auto start = SteadyClock::now();
    end_stage();
    start_stage();
    if (SteadyClock::now() - start >= slow_start) intake_.start_afresh();
}

}  // namespace spectrad
