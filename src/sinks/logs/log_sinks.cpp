#include "sinks/logs/log_sinks.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "formats/logs/levels.h"
#include "formats/wire.h"
#include "sinks/logs/combiner.h"
#include "sinks/quarantine.h"

namespace spectrad::logs {
namespace {

using namespace std::chrono_literals;

bool has_ended(const Status& status) {
    return status.state == State::finished || status.state == State::failed;
}

class LogSink : public Sink {
public:
    LogSink(std::shared_ptr<LogWriter> writer, const LogSettings& settings, const RunOutline& run)
        : writer_{std::move(writer)},
          path_{settings.path},
          utc_{settings.utc},
          source_waits_{run.waits},
          quarantine_{writer_} {}

    std::optional<OutputStatus> status() const override {
        auto log = writer_->status();
        return OutputStatus{
            "log",
            "logs",
            {"path", path_},
            {{"records_written", "Records that a log has written.", log.records_written},
             {"records_dropped", "Records that a log could not write, or dropped as suspect.",
              log.records_dropped}},
            std::move(log.problem)};
    }

    bool wants_verdict() override {
        const std::lock_guard lock{mutex_};
        return quarantine_.wants_verdict();
    }

protected:
    /// A GPU that erred, hung or lagged will give no verdict, and nothing speaks against its
    /// results. One that was caught has had them rejected by now.
    void release_if_off_gpu() {
        if (!on_gpu_) quarantine_.release();
    }

    void note_engine(const Status& status) {
        on_gpu_ = is_gpu_backend(status.backend) && !has_ended(status);
    }

    Delivery await_room() const {
        writer_->report_delay();
        const bool behind = source_waits_ && !writer_->await_room(200ms);
        return behind ? Delivery::subscriber_behind : Delivery::done;
    }

    const std::shared_ptr<LogWriter> writer_;
    const std::string path_;
    const bool utc_, source_waits_;
    std::mutex mutex_;
    Quarantine<LogWriter, Record> quarantine_;
    std::atomic<bool> on_gpu_ = true;  ///< Until a status says otherwise.
};

class CsvSink final : public LogSink {
public:
    CsvSink(std::shared_ptr<LogWriter> writer, const LogSettings& settings, const RunOutline& run)
        : LogSink{std::move(writer), settings, run},
          level_words_{settings.trace, run.calibration, settings.utc},
          combiner_{settings.trace, writer_->status().last_stamp} {}

    Delivery publish(const SharedSpectra& spectra) override {
        if (const auto delivery = await_room(); delivery != Delivery::done) return delivery;
        const auto is_empty = [](const Spectrum& row) { return edges_of(row.axis).count == 0; };
        if (std::ranges::any_of(spectra->ranges, is_empty)) {
            writer_->count_refused("a spectrum that spans under 1 Hz cannot be written as a row");
            writer_->report_delay();
            return Delivery::done;
        }
        const std::lock_guard lock{mutex_};
        auto outcome = combiner_.add(stamp_at(spectra->time_ns, utc_), *spectra);
        if (outcome.closed) push(std::move(*outcome.closed));
        if (outcome.dropped) writer_->count_skipped();
        second_unchecked_ =
            (second_unchecked_ && !outcome.dropped) || is_gpu_backend(spectra->backend);
        last_added_ = SteadyClock::now();
        return Delivery::done;
    }

    /// The next spectrum may be minutes away, or never come, and the row must not wait for it.
    void publish(const Status& status) override {
        note_engine(status);
        std::unique_lock lock{mutex_, std::defer_lock};
        if (has_ended(status))
            lock.lock();
        else if (!lock.try_lock())
            return;
        release_if_off_gpu();
        if (has_ended(status)) return close_second();
        // A file that an output holds up goes on in the same second, however long that takes.
        const bool stands = std::exchange(position_, status.position) == status.position;
        if (source_waits_ && stands && status.state != State::waiting_for_source)
            last_added_ = SteadyClock::now();
        if (SteadyClock::now() - last_added_ > (source_waits_ ? 10s : 2s)) close_second();
    }

    void spectra_confirmed() override {
        const std::lock_guard lock{mutex_};
        second_unchecked_ = false;
        quarantine_.release();
    }

    void spectra_suspect() override {
        const std::lock_guard lock{mutex_};
        if (std::exchange(second_unchecked_, false) && combiner_.discard())
            writer_->count_dropped();
        quarantine_.reject();
    }

private:
    void push(Record record) {
        record.levels = level_words_(record.sweep.ranges.front().axis.unit, record.sweep.gain);
        quarantine_.push(std::move(record), std::exchange(second_unchecked_, false));
        release_if_off_gpu();
    }

    void close_second() {
        if (auto record = combiner_.close()) push(std::move(*record));
    }

    const LevelWords level_words_;
    SecondCombiner combiner_;
    bool second_unchecked_ = false;
    SteadyClock::time_point last_added_;
    std::uint64_t position_ = 0;
};

class EventSink final : public LogSink {
public:
    EventSink(std::shared_ptr<LogWriter> writer, const LogSettings& settings,
              const Identity& identity, const RunOutline& run)
        : LogSink{std::move(writer), settings, run},
          encoder_{identity},
          level_words_{.calibration = run.calibration} {}

    /// An event may not wait, so the spectra that cause events do.
    Delivery publish(const SharedSpectra& spectra) override {
        if (const auto delivery = await_room(); delivery != Delivery::done) return delivery;
        const std::lock_guard lock{mutex_};
        unit_ = spectra->ranges.front().axis.unit;
        gain_ = spectra->gain;
        heard_until_ns_ = spectra->time_ns + std::llround(spectra->duration_s * 1e9);
        suspect_.hear(spectra->time_ns, on_gpu_);
        return Delivery::done;
    }

    void publish(const Status& status) override {
        const std::lock_guard lock{mutex_};
        note_engine(status);
        if (!on_gpu_) suspect_.confirm();
        release_if_off_gpu();
        // Signals that end for want of a source have no spectrum to come, and so no verdict.
        if (status.state == State::waiting_for_source && !suspect_.any_unchecked())
            quarantine_.release();
    }

    void publish(const Event& event) override {
        Record record{.stamp = stamp_at(time_ns_of(event), utc_),
                      .line = encoder_.header(event) + '\n'};
        const std::lock_guard lock{mutex_};
        record.late_s =
            std::max<std::int64_t>(heard_until_ns_ - time_ns_of(event), 0) / 1'000'000'000;
        if (!std::holds_alternative<SignalEvent>(event))
            return quarantine_.push(std::move(record), false);
        if (suspect_.was_wrong(time_ns_of(event))) return writer_->count_dropped();
        if (!unit_.empty()) record.levels = level_words_(unit_, gain_);
        // Events come ahead of the spectrum that causes them, so the status tells its backend.
        quarantine_.push(std::move(record), on_gpu_);
    }

    void spectra_confirmed() override {
        const std::lock_guard lock{mutex_};
        suspect_.confirm();
        quarantine_.release();
    }

    void spectra_suspect() override {
        const std::lock_guard lock{mutex_};
        suspect_.reject();
        quarantine_.reject();
    }

private:
    const WireEncoder encoder_;
    const LevelWords level_words_;
    std::string_view unit_;
    std::optional<Gain> gain_;
    std::int64_t heard_until_ns_ = 0;
    SuspectTimes suspect_;
};

}  // namespace

std::unique_ptr<Sink> make_log_sink(std::shared_ptr<LogWriter> writer, const LogSettings& settings,
                                    const Identity& identity, const RunOutline& run) {
    if (settings.format == LogFormat::csv)
        return std::make_unique<CsvSink>(std::move(writer), settings, run);
    return std::make_unique<EventSink>(std::move(writer), settings, identity, run);
}

}  // namespace spectrad::logs
