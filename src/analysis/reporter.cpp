#include "analysis/reporter.h"

#include "analysis/zoom.h"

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

Reporter::Reporter(const PipelineSettings& settings, Sinks sinks, Receiver& receiver,
                   const Zoom* zoom)
    : name_{settings.name},
      sinks_{std::move(sinks)},
      source_{receiver.monitor()},
      zoom_{zoom},
      live_{receiver.pace() == Pace::live},
      paced_{receiver.pace() == Pace::paced},
      earlier_tunings_{source_.state().tuning_read},
      observation_{settings, [this](const Event& event) { send(event); }, [this] { flush(); }} {}

void Reporter::engine_ready(const EngineStatus& engine) {
    log::info("{}: computing with {} on {}{}", name_, engine.backend, engine.device,
              engine.fallback_reason ? "; no GPU: " + *engine.fallback_reason : "");
    const std::lock_guard lock{mutex_};
    engine_ = engine;
}

void Reporter::engine_changed(const EngineChange& change, std::uint64_t first_unchecked_sequence) {
    if (change.cause == EngineChange::Cause::wrong_result)
        for (const auto& sink : sinks_) sink->spectra_suspect();
    const auto& engine = change.status;
    EngineSwitch event{utc_now_ns(), engine.backend, engine.device};
    if (change.cause == EngineChange::Cause::recovered) {
        log::info("{}: computing with {} on {} again", name_, engine.backend, engine.device);
    } else {
        const auto reason = engine.fallback_reason.value_or("");
        log::warning("{}: the GPU failed, and {} takes over: {}", name_, engine.backend, reason);
        ++counters_.failovers;
        auto& failure = event.failure.emplace(
            EngineSwitch::Failure{name_in(failure_names, change.cause), reason});
        if (change.cause == EngineChange::Cause::wrong_result)
            failure.first_suspect_sequence = first_unchecked_sequence;
    }
    const std::lock_guard lock{mutex_};
    engine_ = engine;
    send(event);
    send_status();
}

void Reporter::spectra_confirmed() {
    for (const auto& sink : sinks_) sink->spectra_confirmed();
}

bool Reporter::wants_verdict() const {
    for (const auto& sink : sinks_)
        if (sink->wants_verdict()) return true;
    return false;
}

void Reporter::source_changed() {
    const std::lock_guard lock{mutex_};
    if (!final_state_) send_status();
}

void Reporter::clock_stepped(const ClockStep& step) {
    observation_.clock_stepped();
    send(step);
}

void Reporter::tick() {
    if (!concluded_) source_.tick();
    relay_some();
    const std::lock_guard lock{mutex_};
    const auto now_ns = steady_now_ns();
    const auto source = source_state();
    const bool running = state(source) == State::running;
    const std::uint64_t spectra = counters_.spectra;
    const bool published = std::exchange(spectra_at_tick_, spectra) != spectra;
    if (published || !running) last_sound_ns_ = now_ns;
    const bool in_real_time = live_ || source.stream.live_pipe;
    // A narrow zoom's filters are silent for many seconds while they fill.
    flow_ = flow_watch_.look(counters_, started_ && running,
                             in_real_time && !zoom_ ? source.stream.sample_rate_hz : 0, now_ns);
    const bool blind = (in_real_time && source.absence) || flow_ != FlowWatch::Flow::sound;
    // Only once the source's last spectra are through, or they would open the signals again.
    if (blind && !published) observation_.source_absent();

    // Ticks jitter, and one that is a little early must not put the status off by a whole tick.
    if (now_ns + status_period_ns / 10 < status_due_ns_) return;
    status_due_ns_ = now_ns + status_period_ns;
    if (!final_state_) update_ratios();
    if (!final_state_ && !running) load_.value = clipping_.value = 0;
    send_status();
}

Status Reporter::status() {
    const std::lock_guard lock{mutex_};
    return present_status();
}

std::optional<std::string> Reporter::hold_up(const SourceState& source) const {
    if (state(source) != State::running || source.held_up_by.value_or(name_) == name_)
        return std::nullopt;
    return fmt::format("held up by pipeline '{}', which shares its source", *source.held_up_by);
}

std::optional<std::string> Reporter::data_problem(const SourceState& source) const {
    if (state(source) != State::running) return std::nullopt;
    // A recording that is read at its readers' pace misses nothing by waiting.
    if (auto held = hold_up(source); held && (paced_ || source.stream.live_pipe)) return held;
    if (flow_ == FlowWatch::Flow::starved) return "next to no samples are coming through";
    if (source.rate_problem || flow_ == FlowWatch::Flow::sound) return source.rate_problem;
    return counters_.withheld_for_rate
               ? "spectra are withheld, since the source's rate is in doubt"
               : "spectra are withheld, since their input is NaN, infinite or too large";
}

/// A live source goes on being read, and dropped, while the engine hangs; so both are watched.
bool Reporter::stalled(const SourceState& source) const {
    if (!final_state_ && source.driver_hung) return true;
    const auto long_ago_ns = steady_now_ns() - longest_standstill_ns;
    if (!started_ || state(source) != State::running || last_sound_ns_ > long_ago_ns) return false;
    const std::int64_t batch_ns = counters_.computing_since_ns;
    return source_.counters().last_heard_ns < long_ago_ns ||
           (batch_ns != 0 && batch_ns < long_ago_ns);
}

void Reporter::lose_patience() noexcept {
    constexpr std::int64_t grace_ns = 200'000'000;
    patience_ends_ns_ = std::min<std::int64_t>(patience_ends_ns_, steady_now_ns() + grace_ns);
}

template <class Attempt>
bool Reporter::persist(Attempt attempt) {
    bool delivered = true;
    for (std::size_t i = 0; i < sinks_.size(); ++i) {
        for (int waits = 1; !given_up_[i]; ++waits) {
            const Delivery delivery = attempt(*sinks_[i]);
            if (delivery == Delivery::done) break;
            last_sound_ns_ = steady_now_ns();
            given_up_[i] = last_sound_ns_ >= patience_ends_ns_;
            set_waiting_for_subscriber(delivery == Delivery::no_subscriber);
            constexpr int waits_in_3_s = 30;
            if (delivery == Delivery::subscriber_behind && waits >= waits_in_3_s &&
                held_up_warning_.allow())
                log::warning(
                    "{}: held up by a subscriber or a log's reader that is not reading, or by a "
                    "command",
                    name_);
        }
        delivered = delivered && !given_up_[i];
    }
    if (delivered) set_waiting_for_subscriber(false);
    return delivered;
}

bool Reporter::await_subscribers() {
    if (!persist([](Sink& sink) { return sink.await_subscriber(); })) return false;
    const std::lock_guard lock{mutex_};
    started_ = true;
    last_sound_ns_ = steady_now_ns();
    if (last_sent_ != state(source_state())) send_status();
    return true;
}

void Reporter::publish(const SharedSpectra& spectra) {
    if (concluded_) return;
    // First, so that the events do not queue behind a message of megabytes.
    observation_.observe(*spectra);
    while (observation_.send_some() || relay_some()) flush();
    persist([&](Sink& sink) { return sink.publish(spectra); });
}

/// For one that a sink holds up, which is no stall.
bool Reporter::stays_patient() {
    last_sound_ns_ = steady_now_ns();
    return last_sound_ns_ < patience_ends_ns_;
}

void Reporter::publish(const SampleBlock& block) {
    for (const auto& sink : sinks_)
        while (sink->take(block) != Delivery::done && stays_patient()) continue;
}

/// Sends as many of the sinks' own events as a sink can hold. False if there were none.
bool Reporter::relay_some() {
    constexpr int batch = 256;
    const std::lock_guard lock{relay_mutex_};
    int sent = 0;
    for (const auto& sink : sinks_) {
        for (; sent < batch && !concluded_; ++sent) {
            const auto event = sink->next_event();
            if (!event) break;
            send(*event);
        }
    }
    return sent > 0;
}

void Reporter::wind_up_sinks() {
    for (const auto& sink : sinks_) {
        for (bool going = true; going;) {
            going = sink->wind_up() != Delivery::done && stays_patient();
            while (relay_some()) flush();
        }
    }
}

void Reporter::flush() {
    persist([](Sink& sink) { return sink.flush(); });
}

void Reporter::conclude(const std::optional<std::string>& failure) {
    observation_.end();
    while (observation_.send_some())
        if (!abandoned_) flush();
    if (!abandoned_ && !concluded_) wind_up_sinks();
    if (const std::lock_guard relaying{relay_mutex_}; concluded_.exchange(true)) return;
    const std::lock_guard lock{mutex_};
    final_state_ = failure ? State::failed : State::finished;
    failure_ = failure;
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
    failure_ = reason;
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
    clipping_.update(source_.counters().clipped, source_.counters().clip_checked);
}

SourceState Reporter::source_state() const {
    return zoom_ ? zoom_->seen(source_.state()) : source_.state();
}

State Reporter::state(const SourceState& source) const {
    if (final_state_) return *final_state_;
    if (waiting_for_subscriber_) return State::waiting_for_subscriber;
    return source.absence ? State::waiting_for_source : State::running;
}

Status Reporter::present_status() const {
    const auto engine = engine_.value_or(EngineStatus{"none", "none"});
    const auto source = source_state();
    const auto problem = data_problem(source);
    Status status{.time_ns = utc_now_ns(),
                  .state = state(source),
                  .reason = final_state_     ? failure_
                            : source.absence ? source.absence
                            : problem        ? problem
                                             : hold_up(source),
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
                  .findings = observation_.findings(),
                  .gain = source.stream.gain,
                  .tuning = source.tuning - earlier_tunings_,
                  .has_engine = engine.backend != "none",
                  .stalled = stalled(source),
                  .driver_hung = source.driver_hung,
                  .opens = source.opens,
                  .outages = source.outages,
                  .refusals = source.refusals,
                  .reconnects = source.reconnects,
                  .failovers = counters_.failovers,
                  .gpu_bytes_read = counters_.gpu_bytes_read,
                  .center_hz = source.stream.center_hz,
                  .sample_rate_hz = source.stream.sample_rate_hz,
                  .data_problem = problem};
    // At once, though the source's last spectra may still be on their way to the observers. Only a
    // recording's last state stays true.
    if (status.state == State::waiting_for_source || status.state == State::failed ||
        (final_state_ && (live_ || source.stream.live_pipe)))
        for (auto& alarm : status.findings.alarms) alarm = {.name = alarm.name, .unit = alarm.unit};
    if (abandoned_)
        status.samples_discarded =
            status.position - std::min(status.position, status.samples_used + status.samples_lost);
    for (const auto& sink : sinks_)
        if (auto own = sink->status()) status.outputs.push_back(std::move(*own));
    return status;
}

/// The caller holds the lock, so that no stale status overtakes a newer one.
void Reporter::send_status() {
    const auto current = present_status();
    if (!engine_ || (!started_ && current.state == State::running && !last_sent_)) return;
    last_sent_ = current.state;
    for (const auto& sink : sinks_) sink->publish(current);
}

void Reporter::send(const Event& event) {
    for (const auto& sink : sinks_) sink->publish(event);
}

}  // namespace spectrad
