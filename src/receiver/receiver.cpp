#include "receiver/receiver.h"

#include <algorithm>
#include <condition_variable>

#include "receiver/clip_meter.h"
#include "sources/source.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;
using Kind = Arrival::Kind;

constexpr auto first_retry_pause = 250ms, longest_retry_pause = 4000ms;

}  // namespace

Receiver::Receiver(Settings settings, std::unique_ptr<Source> source, const SystemClocks& clocks)
    : name_{std::move(settings.name)},
      monitor_{*source},
      source_{metered(std::move(source), monitor_.counters())},
      source_name_{source_->name()},
      time_{name_, *source_, monitor_, clocks},
      center_hz_{info().center_hz},
      rate_hz_{info().sample_rate_hz},
      retuned_{settings.retuned} {
    monitor_.update([this](SourceState& state) { state.stream = info(); });
}

Arrival Receiver::read(std::span<std::byte> into, std::chrono::milliseconds timeout) {
    Arrival arrival;
    arrival.kind = next(into, timeout, arrival);
    arrival.bytes_read_back = monitor_.counters().bytes_read_back.exchange(0);
    arrival.now_ns = time_.now_ns();
    arrival.timing = time_.timing();
    arrival.timing.tuning = tuning_;
    arrival.timing.retuned_gain = retuned_gain_;
    return arrival;
}

Kind Receiver::next(std::span<std::byte> into, std::chrono::milliseconds timeout,
                    Arrival& arrival) {
    if (const auto outage = std::exchange(outage_, std::nullopt)) sit_out(*outage);
    if (stop_.stop_requested()) return Kind::ended;
    if (!open_) return open_source() ? Kind::opened : Kind::nothing;
    if (time_.pipe_has_paused()) return Kind::gap;
    retunes_.serve();

    time_.begin_read();
    auto call = monitor_.time_call();
    const auto result = source_->read(into, timeout);
    call.reset();
    arrival.lost = time_.end_read(result);
    switch (result.status) {
        case ReadStatus::timeout: return on_silence();
        case ReadStatus::gap:
        case ReadStatus::resumed: return Kind::gap;
        case ReadStatus::changed: adopt_stream(); return Kind::changed;
        case ReadStatus::disconnected: return lose_source(source_->problem(), true);
        case ReadStatus::end_of_stream: return Kind::ended;
        case ReadStatus::failed: throw std::runtime_error{source_->problem()};
        case ReadStatus::ok:
        case ReadStatus::settling: break;
    }
    arrival.samples = result.samples;
    monitor_.source_present();
    retry_pause_ = {};
    if (std::exchange(outage_logged_, false))
        log::info("{}: {} is giving samples", name_, source_name_);
    if (!info().samples) warn_of_clipping();  // It is too late to lower a recording's gain.
    return result.status == ReadStatus::ok ? Kind::samples : Kind::settling;
}

bool Receiver::open_source() {
    const auto began_ns = steady_now_ns();
    try {
        const auto call = monitor_.time_call();
        source_->open();
    } catch (const InputError&) {
        throw;
    } catch (const SourceRefused&) {
        throw;
    } catch (const std::exception& error) {
        if (pace() != Pace::live) throw;
        if (dynamic_cast<const SettingRefused*>(&error))
            monitor_.update([](SourceState& state) { ++state.refusals; });
        outage_ = {error.what(), true};
        return false;
    }
    open_ = true;
    opened_ns_ = steady_now_ns();
    time_.opened(opened_ns_ - began_ns);
    adopt_stream();
    monitor_.update([](SourceState& state) { ++state.opens; });
    return true;
}

void Receiver::close() noexcept {
    const auto call = monitor_.time_call();
    source_->close();
}

Tuned Receiver::tune(const Retune& change) {
    const auto call = monitor_.time_call();
    return source_->retune(change);
}

void Receiver::start_afresh() {
    close();
    open_ = false;
}

void Receiver::adopt_stream() {
    const auto& stream = info();
    // A sender's tag or a recording's next capture is a retune too, but a sweep's hop is not.
    const bool moved = stream.sample_rate_hz != rate_hz_ || stream.center_hz != center_hz_;
    if (moved && !tunable() && time_.position() > 0) ++next_tuning_;
    center_hz_ = stream.center_hz;
    rate_hz_ = stream.sample_rate_hz;
    tuning_ = next_tuning_;
    retuned_gain_ = retuned().gain;
    monitor_.update([&](SourceState& state) {
        state.stream = stream;
        state.tuning = state.tuning_read = tuning_;
    });
}

Kind Receiver::on_silence() {
    const auto heard_ns = std::max<std::int64_t>(monitor_.counters().last_heard_ns, opened_ns_);
    if (steady_now_ns() - heard_ns <= stall_ns) return Kind::nothing;
    auto problem = fmt::format("{} gave no samples for 2 s", source_name_);
    // The silence was pause enough, and a source that listens would be deaf in another.
    if (pace() == Pace::live) return lose_source(std::move(problem), false);
    monitor_.source_absent(problem);  // A silent pipe stays open.
    return Kind::nothing;
}

/// It is closed by the next read, so that the reader first hands on what it has.
Kind Receiver::lose_source(std::string problem, bool pause) {
    time_.interrupted();
    open_ = false;
    outage_ = {std::move(problem), pause};
    return Kind::interrupted;
}

void Receiver::sit_out(const Outage& outage) {
    monitor_.source_absent(outage.problem);
    monitor_.update([](SourceState& state) { ++state.outages; });
    if (outage_warning_.allow()) {
        log::warning("{}: waiting for the source: {}", name_, outage.problem);
        outage_logged_ = true;
    }
    close();
    if (!outage.pause) return;
    retry_pause_ = std::clamp(retry_pause_ * 2, first_retry_pause, longest_retry_pause);
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop_.get_token(), retry_pause_,
                                           [] { return false; });
}

Retune Receiver::retuned() const {
    const std::lock_guard lock{retuned_mutex_};
    return retuned_;
}

RetuneOutcome Receiver::retune(const Retune& change) {
    return retunes_.call([this, change] {
        monitor_.tell([&](SourceListener& listener) { listener.vet(change, info()); });
        RetuneOutcome tuned{tune(change), info().gain, ++next_tuning_};
        {
            const std::lock_guard lock{retuned_mutex_};
            if (change.center_hz) retuned_.center_hz = change.center_hz;
            if (change.gain) retuned_.gain = change.gain;
        }
        monitor_.update([&](SourceState& state) {
            state.stream.center_hz = tuned.center_hz;
            state.stream.gain = tuned.real_gain;
            state.tuning = tuned.tuning;
        });
        monitor_.tell([&](SourceListener& listener) { listener.retuned(tuned); });
        return tuned;
    });
}

void Receiver::warn_of_clipping() {
    constexpr std::uint64_t enough = 10'000;
    const std::uint64_t checked = monitor_.counters().clip_checked - clip_checked_;
    if (checked < enough) return;
    const std::uint64_t clipped = monitor_.counters().clipped - clipped_;
    clip_checked_ += checked;
    clipped_ += clipped;
    const double percent = 100.0 * static_cast<double>(clipped) / static_cast<double>(checked);
    if (percent >= 100 * notable_clipping && clipping_warning_.allow())
        log::warning(
            "{}: {:.1f}% of samples are clipped, which puts false signals in the "
            "spectrum; lower the gain{}",
            name_, percent,
            info().gain_key_is_reduction ? " by raising 'gain', which on this radio is a reduction"
                                         : "");
}

}  // namespace spectrad
