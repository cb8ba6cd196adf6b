#include "sinks/iq/clip_recorder.h"

#include <algorithm>

#include "core/background.h"
#include "core/errors.h"

namespace spectrad::iq {
namespace {

using namespace std::chrono_literals;

constexpr auto a_moment = 100ms;

std::uint64_t first_needed_by(const Cut& cut) {
    return cut.pieces.empty() ? UINT64_MAX : cut.pieces.front().position;
}

}  // namespace

class ClipRecorder::Tap final : public CapturingSink {
public:
    explicit Tap(std::shared_ptr<ClipRecorder> recorder) : recorder_{std::move(recorder)} {}
    ~Tap() override { recorder_->end(); }

    bool wants_samples() const override { return true; }
    Delivery take(const SampleBlock& block) override { return recorder_->take(block); }

    std::future<ClipEvent> capture(std::optional<double> last_s) override {
        return recorder_->capture(last_s);
    }
    std::optional<SampleStream> latest_stream() const override {
        const auto tuning = recorder_->history_.tuning_at(UINT64_MAX);
        return tuning ? std::optional{tuning->stream} : std::nullopt;
    }
    double longest_s() const override { return recorder_->sizes_.longest_s; }
    const std::string& folder() const override { return recorder_->settings_.folder; }

    Delivery publish(const SharedSpectra& spectra) override {
        const std::lock_guard lock{recorder_->mutex_};
        recorder_->planner_.note(*spectra);
        return Delivery::done;
    }

    void publish(const Event& event) override {
        const std::lock_guard lock{recorder_->mutex_};
        recorder_->planner_.note(event);
    }

    void publish(const Status& status) override {
        if (status.state == State::finished || status.state == State::failed)
            return recorder_->end();
        const std::lock_guard lock{recorder_->mutex_};
        recorder_->planner_.set_idle(recorder_->ended_ ||
                                     status.state == State::waiting_for_source);
        recorder_->forget_old();  // Here too, since a disk can hold the writer for ever.
    }

    /// Only a source that waits does so for a disk that hangs.
    Delivery wind_up() override {
        recorder_->end();
        if (!give_up_) give_up_ = SteadyClock::now() + 10s;
        const bool over = !recorder_->source_waits_ && SteadyClock::now() > *give_up_;
        return over || recorder_->await_done(a_moment) ? Delivery::done
                                                       : Delivery::subscriber_behind;
    }

    void spectra_confirmed() override {
        const std::lock_guard lock{recorder_->mutex_};
        recorder_->planner_.spectra_confirmed();
    }

    void spectra_suspect() override {
        const std::lock_guard lock{recorder_->mutex_};
        recorder_->forget_old();
        recorder_->planner_.spectra_suspect();
        recorder_->tally_->count_dropped(recorder_->planner_.take_dropped(),
                                         "its signal came from a GPU that gave wrong results");
    }

    bool wants_verdict() override {
        const std::lock_guard lock{recorder_->mutex_};
        return recorder_->planner_.wants_verdict();
    }

    std::optional<Event> next_event() override {
        const std::lock_guard lock{recorder_->mutex_};
        auto& news = recorder_->news_;
        if (news.empty()) return std::nullopt;
        Event event{std::move(news.front())};
        news.pop_front();
        return event;
    }

    std::optional<OutputStatus> status() const override { return recorder_->tally_->status(); }

private:
    const std::shared_ptr<ClipRecorder> recorder_;
    std::optional<SteadyClock::time_point> give_up_;
};

std::unique_ptr<CapturingSink> sink_of(std::shared_ptr<ClipRecorder> recorder) {
    return std::make_unique<ClipRecorder::Tap>(std::move(recorder));
}

ClipRecorder::ClipRecorder(ClipSettings settings, const RunOutline& run, Identity identity,
                           std::shared_ptr<ClipTally> tally)
    : settings_{std::move(settings)},
      sizes_{settings_, run},
      identity_{std::move(identity)},
      source_waits_{run.waits},
      tally_{std::move(tally)},
      planner_{settings_, sizes_, history_, run.waits} {}

std::shared_ptr<ClipRecorder> ClipRecorder::start(const ClipSettings& settings,
                                                  const RunOutline& run, const Identity& identity,
                                                  std::shared_ptr<ClipStore> store,
                                                  std::shared_ptr<ClipTally> tally) {
    auto recorder = std::make_shared<ClipRecorder>(settings, run, identity, std::move(tally));
    in_background("clips", [recorder, store = std::move(store)] { recorder->work(*store); });
    return recorder;
}

void ClipRecorder::end() {
    const std::lock_guard lock{mutex_};
    ended_ = true;
    planner_.set_idle(true);
    for_writer_.notify_one();
}

bool ClipRecorder::await_done(SteadyClock::duration timeout) {
    std::unique_lock lock{mutex_};
    return from_writer_.wait_for(lock, timeout, [this] { return done_; });
}

Delivery ClipRecorder::take(const SampleBlock& block) {
    if (ended_) return Delivery::done;
    std::unique_lock lock{mutex_, std::defer_lock};
    if (source_waits_) {
        lock.lock();
        // A pipe that comes back does not wait for a status to say so.
        planner_.set_idle(ended_);
        const auto has_room = [&] {
            const bool needed = is_needed_before(history_.oldest(block.bytes.size()));
            if (needed) for_writer_.notify_one();
            return !needed;
        };
        if (!from_writer_.wait_for(lock, a_moment, has_room)) return Delivery::subscriber_behind;
    }
    rate_trusted_ = block.rate_trusted;
    // A source may turn out faster than was foreseen, and clips are then shorter.
    history_.append(block, static_cast<std::size_t>(std::min(sizes_.memory_bytes(block.stream),
                                                             ClipSizes::most_memory_bytes)));
    return Delivery::done;
}

bool ClipRecorder::is_needed_before(std::uint64_t position) {
    const auto needs = [&](const Job& job) { return first_needed_by(job.cut) < position; };
    return writing_from_.value_or(UINT64_MAX) < position || std::ranges::any_of(asked_, needs) ||
           planner_.is_pressed_by(position);
}

std::future<ClipEvent> ClipRecorder::capture(std::optional<double> last_s) {
    constexpr std::size_t most_asked = 16;
    if (last_s > sizes_.longest_s)
        throw InputError{fmt::format("a clip in {} has at most {:.3g} s; raise its '{}'",
                                     settings_.folder, sizes_.longest_s,
                                     sizes_.longest_s < sizes_.buffer_s ? "max_size" : "buffer")};
    const std::lock_guard lock{mutex_};
    const auto refusal = [&](std::string_view why) {
        return std::runtime_error{fmt::format("{} {}", identity_.pipeline, why)};
    };
    if (ended_) throw refusal("has ended");
    if (!rate_trusted_) throw refusal("gets its samples at another rate than a clip would state");
    if (asked_.size() == most_asked)
        throw refusal("has yet to write the clips of earlier requests");
    auto cut = planner_.latest(last_s.value_or(sizes_.longest_s));
    if (!cut) throw refusal("has had no samples yet");
    for_writer_.notify_one();
    return asked_.emplace_back(Job{std::move(*cut)}).asked.emplace().get_future();
}

/// A writer that is behind skips what it could not finish. Otherwise it would always be at work
/// on the clip that is about to be overwritten, and would complete none.
void ClipRecorder::forget_old() {
    const auto now = history_.tuning_at(UINT64_MAX);
    if (!now) return;
    const double margin_s = source_waits_ || ended_ ? 0 : ClipSizes::writing_s / 2;
    const auto margin = static_cast<std::uint64_t>(margin_s * now->stream.sample_rate_hz);
    planner_.forget_before(history_.oldest(margin * bytes_per_sample(now->stream.format)));
    tally_->count_dropped(planner_.take_dropped(), "the disk or the processor is too slow for it");
}

std::optional<ClipRecorder::Job> ClipRecorder::next_job() {
    if (!asked_.empty()) {
        auto job = std::move(asked_.front());
        asked_.pop_front();
        return job;
    }
    forget_old();
    auto cut = planner_.take_due();
    return cut ? std::optional{Job{std::move(*cut)}} : std::nullopt;
}

void ClipRecorder::work(ClipStore& store) {
    ClipRenderer renderer{settings_, history_};
    log::RateLimit tending{1s};
    std::unique_lock lock{mutex_};
    for (auto job = next_job(); job || !ended_; job = next_job()) {
        if (!job) {
            // Not before the run has samples: a reload that is refused must delete nothing.
            const bool tends = history_.tuning_at(0) && tending.allow();
            if (!tends) for_writer_.wait_for(lock, a_moment);
            lock.unlock();
            if (tends) store.tend(settings_);
            lock.lock();
            continue;
        }
        writing_from_ = first_needed_by(job->cut);
        from_writer_.notify_all();
        lock.unlock();
        std::optional<ClipEvent> clip;
        try {
            clip = store.write(job->cut, renderer, settings_, identity_);
            if (job->asked) job->asked->set_value(*clip);
        } catch (const std::exception& error) {
            if (source_waits_ && !dynamic_cast<const SamplesGone*>(&error)) ++lost_;
            if (job->asked)
                job->asked->set_exception(std::make_exception_ptr(std::runtime_error{fmt::format(
                    "the clip for {} was dropped, since {}", settings_.folder, error.what())}));
        }
        lock.lock();
        if (clip) news_.push_back(std::move(*clip));
        writing_from_.reset();
        from_writer_.notify_all();
    }
    const bool had_samples = history_.tuning_at(0).has_value();
    history_.clear();
    lock.unlock();
    if (had_samples) store.tend(settings_);
    lock.lock();
    done_ = true;
    from_writer_.notify_all();
}

}  // namespace spectrad::iq
