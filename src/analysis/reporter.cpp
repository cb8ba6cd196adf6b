#include "analysis/reporter.h"

#include "analysis/signal_watch.h"
#include "core/units.h"
#include "receiver/call_timer.h"

namespace spectrad {
namespace {

constexpr std::int64_t status_period_ns = 1'000'000'000;
/// Far longer than any batch takes, and than the CPU needs to take over from a hung GPU.
constexpr std::int64_t longest_standstill_ns = 5'000'000'000;

constexpr std::array<Named<EngineChange::Cause>, 4> failure_names{{
    {"error", EngineChange::Cause::error},
    {"hang", EngineChange::Cause::hang},
    {"wrong_result", EngineChange::Cause::wrong_result},
    {"too_slow", EngineChange::Cause::too_slow},
}};

}  // namespace

Reporter::Reporter(std::string pipeline, std::vector<std::unique_ptr<Output>> outputs, bool live,
                   const PipelineSettings& settings)
    : name_{std::move(pipeline)},
      outputs_{std::move(outputs)},
      live_{live},
      driver_timeout_ns_{driver_timeout_ns()},
      signals_{settings.detect
                   ? std::make_unique<SignalWatch>(
                         settings, [this](const Event& event) { send(event); }, [this] { flush(); })
                   : nullptr} {
    if (live) {
        waiting_for_source_ = true;
        reason_ = "the source has not yet given samples";
    }
}

Reporter::~Reporter() = default;

void Reporter::engine_ready(const EngineStatus& engine) {
    log::info("{}: computing with {} on {}{}", name_, engine.backend, engine.device,
              engine.fallback_reason ? "; no GPU: " + *engine.fallback_reason : "");
    const std::lock_guard lock{mutex_};
    engine_ = engine;
}

void Reporter::engine_changed(const EngineChange& change, std::uint64_t first_unchecked_sequence) {
    if (change.cause == EngineChange::Cause::wrong_result)
        for (const auto& output : outputs_) output->spectra_suspect();
    const auto& engine = change.status;
    Event event{
        utc_now_ns(), "gpu_recovered", {{"backend", engine.backend}, {"device", engine.device}}};
    if (change.cause == EngineChange::Cause::recovered) {
        log::info("{}: computing with {} on {} again", name_, engine.backend, engine.device);
    } else {
        const auto reason = engine.fallback_reason.value_or("");
        log::warning("{}: the GPU failed, and {} takes over: {}", name_, engine.backend, reason);
        ++counters_.failovers;
        event.kind = "gpu_failed";
        event.fields.push_back({"cause", std::string{name_in(failure_names, change.cause)}});
        event.fields.push_back({"reason", reason});
        if (change.cause == EngineChange::Cause::wrong_result)
            event.fields.push_back(
                {"first_suspect_sequence", static_cast<std::int64_t>(first_unchecked_sequence)});
    }
    const std::lock_guard lock{mutex_};
    engine_ = engine;
    send(event);
    send_status();
}

void Reporter::spectra_confirmed() {
    for (const auto& output : outputs_) output->spectra_confirmed();
}

bool Reporter::wants_verdict() const {
    for (const auto& output : outputs_)
        if (output->wants_verdict()) return true;
    return false;
}

void Reporter::source_waiting(const std::string& reason) {
    const std::lock_guard lock{mutex_};
    reason_ = reason;
    if (!waiting_for_source_.exchange(true)) send_status();
}

void Reporter::source_running() {
    if (!waiting_for_source_) return;
    const std::lock_guard lock{mutex_};
    waiting_for_source_ = false;
    if (live_ && std::exchange(was_heard_, true)) ++counters_.reconnects;
    reason_.reset();
    send_status();
}

void Reporter::tuned(const Tuned& tuned) {
    Event event{utc_now_ns(), "tuned", {{"center_hz", tuned.center_hz}}};
    std::string gain;
    if (tuned.gain && tuned.gain->automatic) {
        event.fields.push_back({"gain", std::string{"auto"}});
        gain = ", gain auto";
    } else if (tuned.gain) {
        event.fields.push_back({"gain", tuned.gain->db});
        gain = fmt::format(", gain {:g} dB", tuned.gain->db);
    }
    if (signals_) signals_->retuned_at(counters_.position);
    send(event);
    log::info("{}: tuned to {}{}", name_, format_si(tuned.center_hz, "Hz"), gain);
    for (const auto& warning : tuned.warnings) log::warning("{}: {}", name_, warning);
}

void Reporter::stream_is(const std::optional<Gain>& gain, std::uint64_t tuning, bool live_pipe) {
    const std::lock_guard lock{mutex_};
    gain_ = gain;
    tuning_ = tuning;
    live_pipe_ = live_pipe;
}

void Reporter::rate_is(std::optional<std::string> problem) {
    const std::lock_guard lock{mutex_};
    rate_problem_ = std::move(problem);
    send_status();
}

void Reporter::clock_stepped(std::int64_t step_ns, std::int64_t now_ns) {
    const double step_s = static_cast<double>(step_ns) * 1e-9;
    log::warning("{}: the system clock was stepped by {:+.3f} s", name_, step_s);
    if (signals_) signals_->clock_stepped();
    send({now_ns, "clock_step", {{"step_s", step_s}}});
}

void Reporter::tick() {
    const std::lock_guard lock{mutex_};
    const auto now_ns = steady_now_ns();
    if (live_ && state() == State::running && now_ns - counters_.last_heard_ns > stall_ns) {
        waiting_for_source_ = true;
        reason_ = "the source has stalled";
        send_status();
    }
    const std::uint64_t spectra = counters_.spectra;
    const bool published = std::exchange(spectra_at_tick_, spectra) != spectra;
    if (published || state() != State::running) last_sound_ns_ = now_ns;
    const bool in_real_time = live_ || live_pipe_;
    flow_ =
        flow_watch_.look(counters_, started_ && state() == State::running, in_real_time, now_ns);
    const bool blind = (in_real_time && waiting_for_source_) || flow_ != FlowWatch::Flow::sound;
    // Only once the source's last spectra are through, or they would open the signals again.
    if (signals_ && blind && !published) signals_->source_absent();
    // Ticks jitter, and one that is a little early must not put the status off by a whole tick.
    if (now_ns + status_period_ns / 10 < status_due_ns_) return;
    status_due_ns_ = now_ns + status_period_ns;
    if (!final_state_) update_ratios();
    if (!final_state_ && state() != State::running) load_.value = clipping_.value = 0;
    send_status();
}

Snapshot Reporter::snapshot() {
    const std::lock_guard lock{mutex_};
    return {.status = status(),
            .has_engine = engine_ && engine_->backend != "none",
            .stalled = stalled(),
            .driver_hung = driver_hung(),
            .opens = counters_.opens,
            .outages = counters_.outages,
            .refusals = counters_.refusals,
            .reconnects = counters_.reconnects,
            .failovers = counters_.failovers,
            .gpu_bytes_read = counters_.gpu_bytes_read,
            .center_hz = counters_.center_hz,
            .sample_rate_hz = counters_.sample_rate_hz,
            .data_problem = data_problem()};
}

std::optional<std::string> Reporter::data_problem() const {
    if (state() != State::running) return std::nullopt;
    if (flow_ == FlowWatch::Flow::starved) return "next to no samples are coming through";
    if (rate_problem_ || flow_ == FlowWatch::Flow::sound) return rate_problem_;
    return counters_.withheld_for_rate
               ? "spectra are withheld, since the source's rate is in doubt"
               : "spectra are withheld, since their input is NaN, infinite or too large";
}

/// A live source goes on being read, and dropped, while the engine hangs; so both are watched.
bool Reporter::stalled() const {
    if (!final_state_ && driver_hung()) return true;
    const auto long_ago_ns = steady_now_ns() - longest_standstill_ns;
    if (!started_ || state() != State::running || last_sound_ns_ > long_ago_ns) return false;
    const std::int64_t batch_ns = counters_.computing_since_ns;
    return counters_.last_heard_ns < long_ago_ns || (batch_ns != 0 && batch_ns < long_ago_ns);
}

/// The thread that would try the source again is the one that is held, so waiting cannot help.
bool Reporter::driver_hung() const {
    const auto long_ago_ns = steady_now_ns() - driver_timeout_ns_;
    const std::int64_t since_ns = counters_.in_source_since_ns;
    return since_ns != 0 && since_ns < long_ago_ns;
}

void Reporter::lose_patience() noexcept {
    constexpr std::int64_t grace_ns = 200'000'000;
    patience_ends_ns_ = std::min<std::int64_t>(patience_ends_ns_, steady_now_ns() + grace_ns);
}

template <class Attempt>
bool Reporter::persist(Attempt attempt) {
    bool delivered = true;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
        for (int waits = 1; !given_up_[i]; ++waits) {
            const Delivery delivery = attempt(*outputs_[i]);
            if (delivery == Delivery::done) break;
            last_sound_ns_ = steady_now_ns();
            given_up_[i] = last_sound_ns_ >= patience_ends_ns_;
            set_waiting_for_subscriber(delivery == Delivery::no_subscriber);
            constexpr int waits_in_3_s = 30;
            if (delivery == Delivery::subscriber_behind && waits >= waits_in_3_s &&
                held_up_warning_.allow())
                log::warning("{}: held up by a subscriber, or a log's reader, that is not reading",
                             name_);
        }
        delivered = delivered && !given_up_[i];
    }
    if (delivered) set_waiting_for_subscriber(false);
    return delivered;
}

bool Reporter::await_subscribers() {
    if (!persist([](Output& output) { return output.await_subscriber(); })) return false;
    const std::lock_guard lock{mutex_};
    started_ = true;
    last_sound_ns_ = steady_now_ns();
    if (last_sent_ != state()) send_status();
    return true;
}

void Reporter::publish(const Spectrum& spectrum) {
    if (concluded_) return;
    if (signals_) {
        // First, so that the events do not queue behind a message of megabytes.
        signals_->observe(spectrum);
        while (signals_->send_some()) flush();
    }
    persist([&](Output& output) { return output.publish(spectrum); });
}

void Reporter::flush() {
    persist([](Output& output) { return output.flush(); });
}

void Reporter::conclude(const std::optional<std::string>& failure) {
    if (signals_) {
        signals_->end();
        while (signals_->send_some())
            if (!abandoned_) flush();
    }
    if (concluded_.exchange(true)) return;
    const std::lock_guard lock{mutex_};
    final_state_ = failure ? State::failed : State::finished;
    reason_ = failure;
    if (!engine_) engine_ = {"none", "none", std::nullopt};
    load_ = clipping_ = {};  // The last status speaks for the whole run.
    update_ratios();
    send_status();
}

void Reporter::conclude_abandoned() {
    abandoned_ = !concluded_;
    conclude(std::nullopt);
}

void Reporter::fail_afterwards(const std::string& reason) {
    const std::lock_guard lock{mutex_};
    final_state_ = State::failed;
    reason_ = reason;
    send_status();
}

void Reporter::Ratio::update(std::uint64_t new_top, std::uint64_t new_bottom) {
    if (new_bottom == bottom) return;
    value = static_cast<double>(new_top - top) / static_cast<double>(new_bottom - bottom);
    top = new_top;
    bottom = new_bottom;
}

void Reporter::set_waiting_for_subscriber(bool waiting) {
    if (waiting_for_subscriber_ == waiting) return;
    if (waiting) log::info("{}: waiting for a subscriber", name_);
    const std::lock_guard lock{mutex_};
    waiting_for_subscriber_ = waiting;
    if (!final_state_) send_status();
}

void Reporter::update_ratios() {
    load_.update(counters_.compute_ns, counters_.signal_ns);
    clipping_.update(counters_.clipped, counters_.clip_checked);
}

State Reporter::state() const {
    if (final_state_) return *final_state_;
    if (waiting_for_subscriber_) return State::waiting_for_subscriber;
    return waiting_for_source_ ? State::waiting_for_source : State::running;
}

Status Reporter::status() const {
    const auto engine = engine_.value_or(EngineStatus{"none", "none"});
    Status status{.time_ns = utc_now_ns(),
                  .state = state(),
                  .reason = reason_ ? reason_ : data_problem(),
                  .backend = engine.backend,
                  .device = engine.device,
                  .fallback_reason = engine.fallback_reason,
                  .position = counters_.position,
                  .samples_used = counters_.used,
                  .samples_lost = counters_.lost,
                  .samples_discarded = counters_.discarded,
                  .spectra = counters_.spectra,
                  .spectra_withheld = counters_.withheld,
                  .load = load_.value,
                  .clipped_fraction = std::min(clipping_.value, 1.0),
                  .gain = gain_,
                  .tuning = tuning_};
    if (abandoned_)
        status.samples_discarded =
            status.position - std::min(status.position, status.samples_used + status.samples_lost);
    if (signals_) status.detection = signals_->status();
    for (const auto& output : outputs_) output->describe(status);
    return status;
}

/// The caller holds the lock, so that no stale status overtakes a newer one.
void Reporter::send_status() {
    if (!engine_ || (!started_ && state() == State::running && !last_sent_)) return;
    last_sent_ = state();
    const auto current = status();
    for (const auto& output : outputs_) output->publish(current);
}

void Reporter::send(const Event& event) {
    for (const auto& output : outputs_) output->publish(event);
}

}  // namespace spectrad
