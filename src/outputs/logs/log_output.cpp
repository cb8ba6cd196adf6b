#include "outputs/logs/log_output.h"

#include <algorithm>

#include "outputs/logs/combiner.h"
#include "outputs/wire.h"

namespace spectrad::logs {
namespace {

using namespace std::chrono_literals;

class LogOutput : public Output {
public:
    LogOutput(std::shared_ptr<LogWriter> writer, bool utc, bool source_waits)
        : writer_{std::move(writer)}, utc_{utc}, source_waits_{source_waits} {}

    void describe(Status& status) const override { status.logs.push_back(writer_->status()); }

protected:
    Delivery await_room() const {
        writer_->report_delay();
        const bool behind = source_waits_ && !writer_->await_room(200ms);
        return behind ? Delivery::subscriber_behind : Delivery::done;
    }

    const std::shared_ptr<LogWriter> writer_;
    const bool utc_, source_waits_;
};

class CsvOutput final : public LogOutput {
public:
    CsvOutput(std::shared_ptr<LogWriter> writer, const LogSettings& settings, bool source_waits)
        : LogOutput{std::move(writer), settings.utc, source_waits},
          collector_{settings.trace},
          combiner_{settings.trace, writer_->last_stamp()} {}

    Delivery publish(const Spectrum& spectrum) override {
        if (const auto delivery = await_room(); delivery != Delivery::done) return delivery;
        auto* const rows = collector_.add(spectrum);
        if (!rows) return Delivery::done;
        if (std::ranges::any_of(*rows, [](const Row& row) { return edges_of(row).count == 0; })) {
            if (narrow_warning_.allow())
                log::warning("{}: a spectrum that spans under 1 Hz cannot be written as a row",
                             writer_->status().path);
            writer_->count_dropped();
            return Delivery::done;
        }
        const std::lock_guard lock{mutex_};
        auto outcome = combiner_.add(stamp_at(spectrum.time_ns, utc_), *rows);
        if (outcome.closed) writer_->push(std::move(*outcome.closed));
        if (outcome.dropped) writer_->count_dropped();
        last_added_ = SteadyClock::now();
        return Delivery::done;
    }

    /// The next spectrum may be minutes away, or never come, and the row must not wait for it.
    void publish(const Status& status) override {
        const std::unique_lock lock{mutex_, std::try_to_lock};
        if (!lock) return;
        const bool ended = status.state == State::finished || status.state == State::failed;
        if (ended || SteadyClock::now() - last_added_ > (source_waits_ ? 10s : 2s)) close_second();
    }

    void publish(const Event&) override {}

private:
    void close_second() {
        if (auto record = combiner_.close()) writer_->push(std::move(*record));
    }

    SweepCollector collector_;
    log::RateLimit narrow_warning_;
    std::mutex mutex_;
    SecondCombiner combiner_;
    SteadyClock::time_point last_added_;
};

class EventOutput final : public LogOutput {
public:
    EventOutput(std::shared_ptr<LogWriter> writer, const LogSettings& settings,
                const Identity& identity, bool source_waits)
        : LogOutput{std::move(writer), settings.utc, source_waits}, encoder_{identity} {}

    /// An event may not wait, so the spectra that cause events do.
    Delivery publish(const Spectrum&) override { return await_room(); }
    void publish(const Status&) override {}
    void publish(const Event& event) override {
        writer_->push(
            {.stamp = stamp_at(event.time_ns, utc_), .line = encoder_.header(event) + '\n'});
    }

private:
    const WireEncoder encoder_;
};

}  // namespace

std::unique_ptr<Output> make_log_output(std::shared_ptr<LogWriter> writer,
                                        const LogSettings& settings, const Identity& identity,
                                        bool source_waits) {
    if (settings.format == LogFormat::csv)
        return std::make_unique<CsvOutput>(std::move(writer), settings, source_waits);
    return std::make_unique<EventOutput>(std::move(writer), settings, identity, source_waits);
}

}  // namespace spectrad::logs
