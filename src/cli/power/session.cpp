#include "cli/power/session.h"

#include <semaphore.h>

#include <csignal>
#include <tuple>

#include "analysis/pipeline.h"
#include "engine/choice/select_engine.h"
#include "service/event_loop.h"
#include "service/process_exit.h"

namespace spectrad::cli::power {
namespace {

using namespace std::chrono_literals;

/// How long a run with a set end waits past it for a radio that was lost.
constexpr double grace_s = 5;
/// How long a driver may take to let go.
constexpr auto closing_time = 2s;

std::atomic<int> signals = 0;
sem_t news;

void count_signal(int) {
    ++signals;
    ::sem_post(&news);
}

void await_news(std::chrono::nanoseconds most) {
    const auto until_ns = steady_now_ns() + most.count();
    const timespec until{static_cast<time_t>(until_ns / 1'000'000'000),
                         static_cast<long>(until_ns % 1'000'000'000)};
    ::sem_clockwait(&news, CLOCK_MONOTONIC, &until);
}

/// The main thread only watches, so that neither a driver nor a pipe can keep it from a signal.
class Session {
public:
    Session(PreparedPipeline prepared, const ComputeSettings& compute,
            const IntervalOutput::Settings& settings, std::shared_ptr<Destination> destination)
        : exit_after_s_{settings.request.exit_after_s},
          destination_{std::move(destination)},
          writer_{destination_->start_writer()},
          pipeline_{prepared.config->settings, std::move(prepared.source),
                    [compute](const Job& job, const std::stop_token& stop) {
                        return select_engine(compute, job, stop);
                    },
                    outputs(settings, prepared.plan.pace == Pace::unpaced)} {}

    int run() {
        in_background("capture", [this] {
            ending_ = pipeline_.run();
            ended_ = true;
            ::sem_post(&news);
        });
        while (!ended_ && !(stopped_at_ && SteadyClock::now() - *stopped_at_ > closing_time)) {
            await_news(began_ ? 500ms : 20ms);
            pipeline_.tick();
            const auto now = pipeline_.snapshot();
            heed_signals(now);
            watch_radio(now);
            if (had_last_ || destination_->unheard()) stop();
        }
        if (ended_ && ending_ != Pipeline::Ending::finished)
            status_ = ending_ == Pipeline::Ending::bad_input ? 2 : 1;
        if (!ended_) std::ignore = output_->flush();  // A driver holds the pipeline.
        finish_writing();
        return status_;
    }

private:
    std::vector<std::unique_ptr<Output>> outputs(const IntervalOutput::Settings& settings,
                                                 bool source_waits) {
        auto output = std::make_unique<IntervalOutput>(settings, writer_, source_waits, [this] {
            had_last_ = true;
            ::sem_post(&news);
        });
        output_ = output.get();
        std::vector<std::unique_ptr<Output>> all;
        all.push_back(std::move(output));
        return all;
    }

    void stop() {
        pipeline_.stop();
        if (!stopped_at_) stopped_at_ = SteadyClock::now();
    }

    void heed_signals(const Snapshot& now) {
        if (signals > 1) abort();
        if (signals == 0) return;
        pipeline_.stop_after_sweep();
        if (began_ ? now.status.state == State::waiting_for_source : now.opens == 0) stop();
        if (!std::exchange(told_, true) && !stopped_at_)
            in_background("log",
                          [] { log::info("finishing this pass; another signal aborts it"); });
    }

    void abort() {
        if (!std::exchange(aborted_, true)) exit_after(1s, status_);
        stop();
    }

    void watch_radio(const Snapshot& now) {
        if (stopped_at_) return;
        const bool waiting = now.status.state == State::waiting_for_source;
        if (!began_ && now.opens > 0 && (!waiting || now.status.position > 0)) {
            destination_->begin();
            began_ = SteadyClock::now();
        }
        const auto reason = now.status.reason.value_or("");
        if (now.driver_hung) return give_up("a call to the radio's driver has not returned");
        if (!began_ && now.outages > 0) return give_up("cannot use the radio: " + reason);
        const bool overdue = began_ && exit_after_s_ &&
                             seconds_in(SteadyClock::now() - *began_) > *exit_after_s_ + grace_s;
        if (waiting && overdue)
            return give_up("the time is up, and the radio has not come back: " + reason);
        if (keeps_withholding(now) && (overdue || !output_->has_a_sweep())) {
            output_->abandon();  // Its passes are from before the proof, and no better.
            give_up(now.data_problem.value_or(""));
        }
    }

    /// Some problems, such as loss, leave the spectra fit to write.
    bool keeps_withholding(const Snapshot& now) {
        const auto withheld = now.status.spectra_withheld;
        if (!now.data_problem) {
            withheld_before_problem_.reset();
            return false;
        }
        if (!withheld_before_problem_) withheld_before_problem_ = withheld;
        // A radio that is far too fast seems to have a backlog, and never gets as far as a hop.
        return withheld > *withheld_before_problem_ || now.status.samples_used == 0;
    }

    void give_up(const std::string& cause) {
        status_ = 1;
        stop();
        log::error("{}", cause);
    }

    void finish_writing() {
        writer_->finish();
        in_background("close", [this] {
            writer_->await_end();
            written_ = true;
            ::sem_post(&news);
        });
        // After -1 or -e, one signal is enough to stop waiting for a reader.
        for (const int before = signals; !written_; await_news(500ms))
            if (signals > before) abort();
        if (writer_->status().records_dropped > 0) status_ = std::max(status_, 1);
    }

    const std::optional<double> exit_after_s_;
    const std::shared_ptr<Destination> destination_;
    const std::shared_ptr<logs::LogWriter> writer_;
    std::atomic<bool> had_last_ = false, ended_ = false, written_ = false;
    IntervalOutput* output_ = nullptr;  ///< The pipeline owns it.
    Pipeline pipeline_;
    Pipeline::Ending ending_ = Pipeline::Ending::finished;  ///< Once `ended_`.
    std::optional<SteadyClock::time_point> began_, stopped_at_;
    std::optional<std::uint64_t> withheld_before_problem_;
    bool told_ = false, aborted_ = false;
    int status_ = 0;
};

}  // namespace

void run_session(PreparedPipeline prepared, const ComputeSettings& compute,
                 const IntervalOutput::Settings& settings,
                 const std::shared_ptr<Destination>& destination) {
    ::sem_init(&news, 0, 0);
    for (const int number : {SIGINT, SIGTERM, SIGQUIT}) std::signal(number, count_signal);
    Session session{std::move(prepared), compute, settings, destination};
    // Threads that are running use the session, so it must not be destroyed.
    try {
        exit_now(session.run());
    } catch (const std::exception& error) {
        log::error("{}", error.what());
        exit_now(1);
    }
}

}  // namespace spectrad::cli::power
