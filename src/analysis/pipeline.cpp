#include "analysis/pipeline.h"

#include <random>

#include "analysis/stage.h"
#include "core/errors.h"
#include "core/units.h"
#include "receiver/call_timer.h"
#include "receiver/clip_meter.h"
#include "sources/dc_remover.h"
#include "sources/setting_refused.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

constexpr auto first_retry_pause = 250ms, longest_retry_pause = 4000ms;
/// Longer than a radio can be trusted to buffer.
constexpr auto slow_start = 250ms;

std::unique_ptr<Source> conditioned(std::unique_ptr<Source> source,
                                    const PipelineSettings& settings, Counters& counters) {
    const bool remove_dc = settings.conditioning.remove_dc;
    source = metered(timed(std::move(source), counters), counters, !remove_dc);
    if (!remove_dc) return source;
    const auto size = fft_size_for(settings.fft, source->info().sample_rate_hz);
    return without_dc(std::move(source), size);
}

}  // namespace

Pipeline::Pipeline(PipelineSettings settings, std::unique_ptr<Source> source,
                   EngineMaker make_engine, std::vector<std::unique_ptr<Output>> outputs)
    : settings_{std::move(settings)},
      make_engine_{std::move(make_engine)},
      reporter_{settings_.name, std::move(outputs), source->pace() == Pace::live, settings_},
      source_{conditioned(std::move(source), settings_, reporter_.counters())},
      capture_{*source_, reporter_, clocks_} {}

Pipeline::~Pipeline() = default;

void Pipeline::stop() noexcept {
    reporter_.lose_patience();
    stop_.request_stop();
}

Snapshot Pipeline::snapshot() {
    auto now = reporter_.snapshot();
    now.center_hz = settings_.conditioning.antenna_hz(now.center_hz);
    if (const auto& sweep = settings_.sweep)
        now.center_hz = (sweep->ranges.front().start_hz + sweep->ranges.back().stop_hz) / 2;
    return now;
}

RetuneOutcome Pipeline::retune(Retune change) {
    if (!source_->tunable())
        throw InputError{name() +
                         " has no radio to tune; only soapy, rtl_tcp and simulated sources have"};
    if (settings_.sweep && change.center_hz)
        throw InputError{
            name() + " sweeps, so it has no one frequency to tune; change its 'ranges' and reload"};
    if (const auto now = snapshot().status; now.state != State::running)
        throw std::runtime_error{fmt::format("{} cannot be tuned in the state {}{}", name(),
                                             name_of(now.state),
                                             now.reason ? ": " + *now.reason : "")};
    if (change.center_hz) change.center_hz = settings_.conditioning.radio_hz(*change.center_hz);
    return retunes_.call([this, change] {
        check_calibration(change);
        RetuneOutcome tuned{source_->retune(change), source_->info().gain, capture_.count_retune()};
        note_retune(change);
        capture_.gain_changed(calibrated_gain(change));
        reporter_.counters().center_hz = tuned.center_hz;
        tuned.center_hz = snapshot().center_hz;
        reporter_.tuned(tuned);
        return tuned;
    });
}

GainKey Pipeline::calibrated_gain(const Retune& change) const {
    if (!settings_.calibration) return std::nullopt;
    const auto gain = change.gain ? change.gain : retuned().gain;
    return gain ? gain->db : settings_.calibration->gain_db;
}

void Pipeline::check_calibration(const Retune& change) const {
    if (!settings_.calibration) return;
    if (change.gain && change.gain->automatic)
        throw InputError{name() + " is calibrated, so its gain cannot be automatic"};
    if (change.gain && settings_.calibration->staged_gain)
        throw InputError{
            name() + " is calibrated for the stages in its 'gains', which a new gain would undo"};
    const auto& stream = source_->info();
    require_calibrated(settings_, change.center_hz.value_or(stream.center_hz),
                       stream.sample_rate_hz, calibrated_gain(change));
}

Retune Pipeline::retuned() const {
    const std::lock_guard lock{retuned_mutex_};
    return retuned_;
}

void Pipeline::note_retune(const Retune& change) {
    const std::lock_guard lock{retuned_mutex_};
    if (change.center_hz) retuned_.center_hz = change.center_hz;
    if (change.gain) retuned_.gain = change.gain;
}

Pipeline::Ending Pipeline::run() noexcept {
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
    attempt(Ending::failed, [&] { end_stage(); });
    attempt(Ending::failed, [&] {
        reporter_.conclude(failure);
        reporter_.flush();
    });

    const auto& totals = reporter_.counters();
    const double clipped = reporter_.snapshot().status.clipped_fraction;
    if (!failure)
        log::info(
            "{}: finished: {} spectra; {} samples used, {} lost, {} discarded{}", name(),
            totals.spectra.load(), totals.used.load(), totals.lost.load(), totals.discarded.load(),
            clipped >= 1e-3 ? fmt::format("; about {:.1f}% were clipped", 100 * clipped) : "");
    // Last, since a driver may hang in these too.
    source_->close();
    stage_.reset();
    return ending;
}

void Pipeline::start_stage() {
    stage_.reset();
    const auto plan = make_plan(settings_, source_->info(), source_->pace());
    auto engine = make_engine_(plan.job, stop_.get_token());
    reporter_.engine_ready(engine->status());
    stage_ = std::make_unique<Stage>(plan, std::move(engine), reporter_, progress_);
    capture_.attach(stage_->capture_job(), stage_->ring());
    if (plan.sweep) capture_.sweep(plan);
    capture_.gain_changed(calibrated_gain({}));
}

void Pipeline::end_stage() {
    if (capture_.detach()) stage_->drain();
}

void Pipeline::stream() {
    using Step = Capture::Step;
    if (!reporter_.await_subscribers()) return;
    auto step = Step::source_lost;
    while (step != Step::ended && !stop_.stop_requested()) {
        if (step == Step::source_lost) {
            const auto began_ns = steady_now_ns();
            if (open_source()) step = capture_.source_opened(steady_now_ns() - began_ns);
            if (step == Step::plan_outdated) step = adapt_to_source(true);
        } else if (step == Step::plan_outdated) {
            step = adapt_to_source(false);
        } else if (step == Step::source_silent) {
            // The silence was pause enough, and a source that listens would be deaf in another.
            close_source(capture_.problem());
            step = Step::source_lost;
        } else {
            const std::uint64_t position = reporter_.counters().position;
            retunes_.serve();
            step = capture_.step();
            if (step == Step::source_lost) {
                close_source(capture_.problem());
                back_off();
            }
            if (step == Step::going && reporter_.counters().position > position) {
                retry_pause_ = {};
                if (std::exchange(outage_logged_, false))
                    log::info("{}: {} is giving samples", name(), source_->name());
            }
        }
    }
    // A pipe's length is known only now.
    if (step == Step::ended && !stage_->ring().closed())
        require_one_frame(source_->name(), reporter_.counters().position,
                          stage_->engine().job().size);
}

bool Pipeline::open_source() {
    try {
        source_->open();
        ++reporter_.counters().opens;
        return true;
    } catch (const InputError&) {
        throw;
    } catch (const SourceRefused&) {
        throw;
    } catch (const std::exception& error) {
        if (source_->pace() != Pace::live) throw;
        if (dynamic_cast<const SettingRefused*>(&error)) ++reporter_.counters().refusals;
        close_source(error.what());
        back_off();
        return false;
    }
}

Capture::Step Pipeline::adapt_to_source(bool just_opened) {
    const auto& stream = source_->info();
    log::info("{}: {} gives {} at {}", name(), source_->name(), name_of(stream.format),
              format_si(stream.sample_rate_hz, "S/s"));
    const auto start = SteadyClock::now();
    end_stage();
    start_stage();
    if (!just_opened || source_->pace() != Pace::live || SteadyClock::now() - start < slow_start)
        return Capture::Step::going;
    // The radio has overflowed meanwhile. Opening it afresh spares the stream a first gap.
    source_->close();
    return Capture::Step::source_lost;
}

void Pipeline::close_source(const std::string& problem) {
    reporter_.source_waiting(problem);
    ++reporter_.counters().outages;
    if (outage_warning_.allow()) {
        log::warning("{}: waiting for the source: {}", name(), problem);
        outage_logged_ = true;
    }
    source_->close();
}

void Pipeline::back_off() {
    retry_pause_ = std::clamp(retry_pause_ * 2, first_retry_pause, longest_retry_pause);
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop_.get_token(), retry_pause_,
                                           [] { return false; });
}

std::string new_run_id() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace spectrad
