#include "pipeline/compute_stage.h"

namespace spectrad {

ComputeStage::ComputeStage(const Plan& plan, Engine& engine, SlotRing& ring, Reporter& reporter,
                           RunProgress& progress)
    : plan_{plan},
      engine_{engine},
      ring_{ring},
      reporter_{reporter},
      counters_{reporter.counters()},
      progress_{progress},
      averager_{plan.averaging},
      first_unchecked_sequence_{counters_.spectra} {}

bool ComputeStage::step(bool wait) {
    const bool submitted = ahead_.has_value();
    const auto slot = submitted ? std::exchange(ahead_, std::nullopt) : ring_.take(wait);
    if (!slot) return false;

    const auto start_ns = steady_now_ns();
    counters_.computing_since_ns = start_ns;
    if (!submitted) engine_.submit(slot->index, slot->batch);
    ahead_ = ring_.take(false);
    if (ahead_) engine_.submit(ahead_->index, ahead_->batch);
    collect(*slot);
    ring_.give_back(engine_.slot(slot->index));
    counters_.computing_since_ns = 0;

    counters_.compute_ns += steady_now_ns() - start_ns - std::exchange(publishing_ns_, 0);
    counters_.signal_ns +=
        duration_ns(std::uint64_t{slot->batch.frames} * plan_.job.hop, plan_.sample_rate_hz());
    return true;
}

void ComputeStage::collect(const FilledSlot& slot) {
    current_ = slot;
    progress_.unreported_loss +=
        slot.lost_before - std::exchange(progress_.lost_in_capture, slot.lost_before);
    end_frame_ = slot.batch.lead;
    if (!is_open_ && slot.batch.frames > 0) open_spectrum(0, slot.batch.lead);

    const auto outcome = engine_.collect(slot.index, *this);
    if (outcome == BatchOutcome::lost || slot.batch.closes) close_early();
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
    if (plan_.pace == Pace::live) {
        // The stream's clock is corrected both ways, but published time only goes forward.
        time_ns = std::max(time_ns, later_by(progress_.last_live_time_ns, 1));
        progress_.last_live_time_ns = time_ns;
    }
    open_.time_ns = later_by(time_ns, current_.stamp.utc_offset_ns);
    open_.first_sample = current_.first_sample + offset;
    open_.axis = plan_.axis_at(current_.stamp.center_hz);
    is_open_ = true;
    frames_wanted_ = frames;
    end_frame_ = first_frame + frames;
}

void ComputeStage::add(const Partial& partial) {
    const PowerSums part{partial.frames, partial.sum, partial.max, partial.min};
    // A spectrum with any of the GPU's sums in it is the GPU's, whichever engine finishes it.
    if (averager_.frames() == 0 || open_.backend != "opencl") open_.backend = partial.backend;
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
    if (!finite) {
        ++counters_.withheld;
        if (withheld_warning_.allow())
            log::warning(
                "{}: withheld the spectrum at sample {}, whose input is NaN, infinite or too large "
                "to square; "
                "if this goes on, is 'format' right?",
                reporter_.name(), open_.first_sample);
        return;
    }
    const auto start_ns = steady_now_ns();
    open_.sequence = counters_.spectra;
    open_.frames = frames;
    open_.lost_samples = std::exchange(progress_.unreported_loss, 0);
    for (const auto trace : plan_.traces) {
        open_.trace = trace;
        open_.values = averager_.values(trace);
        reporter_.publish(open_);
    }
    ++counters_.spectra;
    publishing_ns_ += steady_now_ns() - start_ns;
}

void ComputeStage::spot_check_passed() { first_unchecked_sequence_ = counters_.spectra; }

void ComputeStage::engine_changed(const EngineChange& change) {
    if (change.cause == EngineChange::Cause::recovered) spot_check_passed();
    if (change.cause == EngineChange::Cause::wrong_result && averager_.frames() > 0) {
        // Its sums are suspect, so it goes out before the event. The batch that failed has given
        // nothing yet, and starts a spectrum that ends where this one would have.
        close_early();
        if (current_.batch.frames > 0) open_spectrum(0, current_.batch.lead);
    }
    reporter_.engine_changed(change, first_unchecked_sequence_);
}

}  // namespace spectrad
