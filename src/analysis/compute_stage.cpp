#include "analysis/compute_stage.h"

#include <cmath>

#include "core/copy.h"

namespace spectrad {
namespace {

Spectra blank_result(const Plan& plan) {
    Spectra spectra{{}, plan.traces, {}};
    for (const auto& axis : plan.axes_at(0)) {
        auto& range = spectra.ranges.emplace_back(Spectrum{axis});
        for (const auto trace : plan.made_traces) range.levels(trace).resize(axis.bins);
    }
    return spectra;
}

}  // namespace

ComputeStage::ComputeStage(const Plan& plan, Engine& engine, SlotRing& ring, Reporter& reporter,
                           RunProgress& progress)
    : plan_{plan},
      engine_{engine},
      ring_{ring},
      reporter_{reporter},
      counters_{reporter.counters()},
      progress_{progress},
      averager_{plan.averaging},
      results_{blank_result(plan)},
      first_unchecked_sequence_{counters_.spectra} {
    // A spectrum that is long in coming would keep the last one's later traces waiting.
    constexpr std::uint64_t most_points_in_haste = 1 << 22;
    open_.more_follow =
        plan.job.read_in_turn && plan.job.average <= most_points_in_haste / plan.job.size;
    open_.frame_step = plan.job.hop;
    if (plan.calibration)
        corrector_.emplace(*plan.calibration, plan.axis_at_zero.bins,
                           plan.whole_rate_hz.value_or(plan.sample_rate_hz()));
    if (plan.job.with_offsets) dc_remover_.emplace(engine.job(), plan.sweep.has_value());
    if (plan.sweep) sweeping_.emplace(Sweeping{Stitcher{*plan.sweep}});
}

bool ComputeStage::step(bool wait) {
    const bool submitted = ahead_.has_value();
    auto slot = submitted ? std::exchange(ahead_, std::nullopt) : ring_.take(wait);
    if (!slot) return false;

    const auto start_ns = steady_now_ns();
    counters_.computing_since_ns = start_ns;
    if (!submitted) submit(*slot);
    ahead_ = ring_.take(false);
    if (ahead_) submit(*ahead_);
    collect(*slot);
    ring_.give_back(engine_.slot(slot->index));
    counters_.computing_since_ns = 0;

    counters_.compute_ns += steady_now_ns() - start_ns - std::exchange(publishing_ns_, 0);
    counters_.signal_ns +=
        duration_ns(std::uint64_t{slot->batch.frames} * plan_.job.hop, plan_.sample_rate_hz());
    return true;
}

void ComputeStage::submit(FilledSlot& slot) {
    if (sweeping_) slot.batch.shift_bins = shift_bins(slot.stamp);
    if (dc_remover_) {
        slot.batch.offsets =
            dc_remover_->find(slot.memory.data(), slot.batch.frames, slot.stamp.stream);
        counters_.slot_bytes_read += slot.fresh_samples * bytes_per_sample(plan_.job.format);
    }
    if (plan_.follows_clock && 2 * ring_.backlog() > ring_.size())
        slot.batch.behind_rate_hz = plan_.sample_rate_hz();
    if (reporter_.wants_verdict()) engine_.check_soon();
    engine_.submit(slot.index, slot.batch);
}

/// What moves a hop onto its range's grid, if the radio could not tune to that.
float ComputeStage::shift_bins(const SlotStamp& stamp) const {
    // It costs a tone at a bin's centre under 0.006 dB, with any window.
    constexpr double negligible_bins = 0.02;
    const auto mistuning = plan_.sweep->mistuning(plan_.sweep->hops[stamp.hop], stamp.center_hz);
    const double bins = mistuning ? mistuning->rest_hz / plan_.axis_at_zero.step_hz : 0;
    if (std::abs(bins) < negligible_bins) return 0;
    return static_cast<float>(plan_.averaging.order == BinOrder::mirrored ? -bins : bins);
}

void ComputeStage::collect(const FilledSlot& slot) {
    current_ = slot;
    progress_.unreported_loss +=
        slot.lost_before - std::exchange(progress_.lost_in_capture, slot.lost_before);
    end_frame_ = slot.batch.lead;
    if (!is_open_ && slot.batch.frames > 0) open_spectrum(0, slot.batch.lead);
    rate_trusted_ = rate_trusted_ && slot.stamp.rate_trusted;

    slot_bytes_read_ = counters_.slot_bytes_read.exchange(0);
    const auto outcome = engine_.collect(slot.index, *this);
    if (outcome == BatchOutcome::lost) spoil_sweep();
    if (outcome == BatchOutcome::lost || slot.batch.closes) close_early();
    if (sweeping_ && slot.batch.closes) sweeping_->hop_spoiled = false;
    account_for(slot, outcome);
}

void ComputeStage::account_for(const FilledSlot& slot, BatchOutcome outcome) {
    auto samples = slot.fresh_samples + std::exchange(overlap_owed_, 0);
    if (outcome == BatchOutcome::done && slot.batch.frames > 0) {
        counters_.used += samples;
        return;
    }
    // The end of a lost batch is also in the next one's first frame, and shares its fate.
    if (!slot.batch.closes)
        overlap_owed_ = std::min<std::uint64_t>(samples, plan_.job.size - plan_.job.hop);
    samples -= overlap_owed_;
    counters_.lost += samples;
    progress_.unreported_loss += samples;
    if (slot.batch.frames > 0 && progress_.unreported_loss == 0) progress_.unreported_loss = 1;
}

void ComputeStage::open_spectrum(std::uint64_t first_frame, std::uint64_t frames) {
    const auto offset = first_frame * plan_.job.hop;
    auto time_ns = later_by(current_.stamp.time_ns, duration_ns(offset, plan_.sample_rate_hz()));
    if (plan_.follows_clock) {
        // The stream's clock is corrected both ways, but published time only goes forward.
        time_ns = std::max(time_ns, later_by(progress_.last_live_time_ns, 1));
        progress_.last_live_time_ns = time_ns;
    }
    open_.time_ns = later_by(time_ns, current_.stamp.utc_offset_ns);
    first_sample_ = current_.first_sample + offset;
    open_.gain = current_.stamp.gain;
    open_.tuning = current_.stamp.tuning;
    open_stamp_ = current_.stamp;
    rate_trusted_ = open_stamp_.rate_trusted;
    is_open_ = true;
    frames_wanted_ = frames;
    end_frame_ = first_frame + frames;
}

void ComputeStage::add(const Partial& partial) {
    const PowerSums part{partial.frames, partial.sum, partial.max, partial.min};
    // A spectrum with any of the GPU's sums in it is the GPU's, whichever engine finishes it.
    if (averager_.frames() == 0 || !is_gpu_backend(open_.backend)) open_.backend = partial.backend;
    const auto frames = averager_.frames() + part.frames;
    const bool ends_slot = end_frame_ >= current_.batch.frames;
    if (frames < frames_wanted_) return averager_.add(part);

    publish(averager_.finish_with(part), frames);
    if (!ends_slot) open_spectrum(end_frame_, plan_.job.average);
}

void ComputeStage::close_early() {
    if (const auto frames = averager_.frames(); frames > 0) publish(averager_.finish(), frames);
    is_open_ = false;
}

void ComputeStage::publish(bool finite, std::uint64_t frames) {
    is_open_ = false;
    if (!finite || !rate_trusted_) return withhold();
    const auto start_ns = steady_now_ns();
    open_.frames = frames;
    open_.duration_s = static_cast<double>(frames) * plan_.job.hop / plan_.sample_rate_hz();
    if (corrector_)
        corrector_->tune(plan_.axis_at(open_stamp_.center_hz, open_stamp_.radio_hz),
                         plan_.calibration->gain_after(open_stamp_.retuned_gain));
    if (sweeping_)
        stitch_hop();
    else
        publish_spectrum();
    publishing_ns_ += steady_now_ns() - start_ns;
}

void ComputeStage::withhold() {
    spoil_sweep();
    counters_.withheld_for_rate = !rate_trusted_;
    ++counters_.withheld;
    if (rate_trusted_ && withheld_warning_.allow())
        log::warning(
            "{}: withheld the {} at sample {}, whose input is NaN, infinite or too large "
            "to square; if this goes on, is 'format' right?",
            reporter_.name(), sweeping_ ? "sweep" : "spectrum", first_sample_);
}

/// Once for each trace of a spectrum.
std::span<const float> ComputeStage::levels(Trace trace) {
    const auto values = averager_.values(trace).subspan(plan_.first_bin, plan_.axis_at_zero.bins);
    if (corrector_) corrector_->correct(values);
    return values;
}

void ComputeStage::publish_spectrum() {
    auto& spectra = results_.draft();
    static_cast<Heading&>(spectra) = open_;
    spectra.cut_short = open_.frames < plan_.job.average;
    auto& spectrum = spectra.ranges.front();
    spectrum.axis = plan_.axis_at(open_stamp_.center_hz, open_stamp_.radio_hz);
    spectrum.first_sample = first_sample_;
    for (const auto trace : plan_.made_traces) {
        if (const auto made = levels(trace); made.size() == averager_.values(trace).size())
            averager_.trade_values(trace, spectrum.levels(trace));
        else
            copy_all(made, spectrum.levels(trace).data());
    }
    publish(spectra);
}

void ComputeStage::stitch_hop() {
    if (sweeping_->hop_spoiled || open_.frames < frames_wanted_) return spoil_sweep();
    auto& stitcher = sweeping_->stitcher;
    auto& sweep = results_.draft();
    if (!stitcher.begin_hop(open_stamp_.hop, open_, first_sample_, open_stamp_.center_hz, sweep))
        return;
    for (const auto trace : plan_.made_traces) stitcher.add(trace, levels(trace), sweep);
    if (open_stamp_.hop == 0) sweeping_->start_ns = open_stamp_.time_ns;
    if (!stitcher.whole()) return;
    stitcher.restart();
    const double before_last_s =
        std::max(static_cast<double>(open_stamp_.time_ns - sweeping_->start_ns) / 1e9,
                 static_cast<double>(open_stamp_.hop) * plan_.dwell_s(open_.frames));
    sweep.duration_s = before_last_s + plan_.dwell_s(open_.frames);
    sweep.sweep = progress_.sweeps++;
    publish(sweep);
}

void ComputeStage::publish(Spectra& spectra) {
    spectra.sequence = counters_.spectra;
    spectra.lost_samples = std::exchange(progress_.unreported_loss, 0);
    reporter_.publish(results_.share());
    counters_.spectra += spectra.ranges.size();
}

void ComputeStage::spoil_sweep() {
    if (!sweeping_) return;
    sweeping_->hop_spoiled = true;
    sweeping_->stitcher.restart();
}

void ComputeStage::spot_check_passed() {
    first_unchecked_sequence_ = counters_.spectra;
    reporter_.spectra_confirmed();
}

void ComputeStage::read_from_gpu(std::uint64_t bytes) {
    counters_.gpu_bytes_read += bytes + slot_bytes_read_;
}

void ComputeStage::engine_changed(const EngineChange& change) {
    if (change.cause == EngineChange::Cause::recovered)
        first_unchecked_sequence_ = counters_.spectra;
    if (change.cause == EngineChange::Cause::wrong_result) spoil_sweep();
    if (change.cause == EngineChange::Cause::wrong_result && averager_.frames() > 0) {
        // Its sums are suspect, so it goes out before the event. The batch that failed has given
        // nothing yet, and starts a spectrum that ends where this one would have.
        close_early();
        if (current_.batch.frames > 0) open_spectrum(0, current_.batch.lead);
    }
    reporter_.engine_changed(change, first_unchecked_sequence_);
}

}  // namespace spectrad
