#include "tasks/power/session.h"

#include <csignal>
#include <thread>
#include <tuple>

#include "service/process_exit.h"
#include "tasks/power/interval_output.h"
#include "tasks/power/survey_file.h"

namespace spectrad::power {
namespace {

using namespace std::chrono_literals;

/// How long a run with a set end waits past it for a radio that was lost.
constexpr double grace_s = 5;
/// SIGTERM's sender wants the end within 2 s. From it on: how long the pass may go on, how long the
/// radio's driver may take to let go, and how long a pipe's reader may take.
constexpr auto pass_limit = 1400ms, driver_limit = 1700ms, reader_limit = 1800ms;

std::atomic<int> signals = 0;
std::atomic<bool> terminating = false;

void count_signal(int number) {
    if (number == SIGTERM) terminating = true;
    ++signals;
}

std::shared_ptr<logs::LogWriter> writer_for(std::shared_ptr<SurveyFile> file,
                                            const std::string& path) {
    // A pager may take its time, and the user can end the wait with a signal. A radio cannot wait,
    // so its sweeps are kept meanwhile.
    return logs::LogWriter::start(
        {.path = path == "-" ? "standard output" : path},
        {.queue_bytes = 64 << 20, .patience = SteadyClock::duration::max()},
        [file = std::move(file)](const LogSettings&, bool) { return file; });
}

/// The main thread only watches, so that neither a driver nor a pipe can keep it from a signal.
class Session {
public:
    Session(PreparedPipeline prepared, const ComputeSettings& compute, const Request& request,
            const Schedule& schedule, std::shared_ptr<SurveyFile> file)
        : exit_after_s_{request.exit_after_s},
          file_{std::move(file)},
          writer_{writer_for(file_, request.file)},
          output_{
              std::make_shared<IntervalOutput>(request, schedule, writer_, prepared.outline.waits)},
          station_{prepared.config->settings, std::move(prepared.source)},
          analysis_{station_.add(prepared.config->settings, engine_maker(compute), {output_})} {}

    int run() {
        if (const int status = station_.run([this] { watch(); }, 50ms)) status_ = status;
        return conclude();
    }

private:
    int conclude() {
        if (!analysis_->ending()) std::ignore = output_->flush();  // A driver holds the pipeline.
        finish_writing();
        return status_;
    }

    /// 0 before SIGTERM.
    SteadyClock::duration since_sigterm() {
        if (terminating && !terminated_) terminated_ = SteadyClock::now();
        return terminated_ ? SteadyClock::now() - *terminated_ : 0s;
    }

    void watch() {
        const auto now = analysis_->status();
        heed_signals(now);
        if (since_sigterm() > pass_limit) stop();
        if (since_sigterm() > driver_limit) exit_now(conclude());
        watch_radio(now);
        if (output_->is_done() || file_->unheard()) stop();
    }

    void stop() {
        station_.stop();
        stopped_ = true;
    }

    void heed_signals(const Status& now) {
        if (signals > 1) abort();
        if (signals == 0) return;
        analysis_->stop_after_sweep();
        if (began_ ? now.state == State::waiting_for_source : now.opens == 0) stop();
        if (!std::exchange(told_, true) && !stopped_)
            log::info("finishing this pass; another signal aborts it");
    }

    void abort() {
        if (!std::exchange(aborted_, true)) exit_after(1s, status_);
        stop();
    }

    void watch_radio(const Status& now) {
        if (stopped_) return;
        const bool waiting = now.state == State::waiting_for_source;
        if (!began_ && now.opens > 0 && (!waiting || now.position > 0)) {
            file_->begin();
            began_ = SteadyClock::now();
        }
        const auto reason = now.reason.value_or("");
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
    bool keeps_withholding(const Status& now) {
        const auto withheld = now.spectra_withheld;
        if (!now.data_problem) {
            withheld_before_problem_.reset();
            return false;
        }
        if (!withheld_before_problem_) withheld_before_problem_ = withheld;
        // A radio that is far too fast seems to have a backlog, and never gets as far as a hop.
        return withheld > *withheld_before_problem_ || now.samples_used == 0;
    }

    void give_up(const std::string& cause) {
        status_ = 1;
        stop();
        log::error("{}", cause);
    }

    void finish_writing() {
        writer_->finish();
        // After -1 or -e, one signal is enough to stop waiting for a reader.
        for (const int before = signals; !writer_->status().ended;
             std::this_thread::sleep_for(10ms)) {
            if (signals > before) abort();
            // A file is waited for, since leaving would tear its last row.
            if (since_sigterm() > reader_limit && file_->has_reader()) break;
        }
        const auto last = writer_->status();
        if (last.records_queued > 0)
            log::error("nothing is reading the output; {} sweep(s) were not written",
                       last.records_queued);
        if (last.records_dropped + last.records_queued > 0) status_ = std::max(status_, 1);
    }

    const std::optional<double> exit_after_s_;
    const std::shared_ptr<SurveyFile> file_;
    const std::shared_ptr<logs::LogWriter> writer_;
    const std::shared_ptr<IntervalOutput> output_;
    Station station_;
    const std::shared_ptr<Analysis> analysis_;
    std::optional<SteadyClock::time_point> began_, terminated_;
    std::optional<std::uint64_t> withheld_before_problem_;
    bool stopped_ = false, told_ = false, aborted_ = false;
    int status_ = 0;
};

}  // namespace

void run_session(PreparedPipeline prepared, const ComputeSettings& compute, const Request& request,
                 const Schedule& schedule) {
    auto file = std::make_shared<SurveyFile>(request.file);  // A FIFO waits here for its reader.
    for (const int number : {SIGINT, SIGTERM, SIGQUIT}) std::signal(number, count_signal);
    Session session{std::move(prepared), compute, request, schedule, std::move(file)};
    // Threads that are running use the session, so it must not be destroyed.
    try {
        exit_now(session.run());
    } catch (const std::exception& error) {
        log::error("{}", error.what());
        exit_now(1);
    }
}

}  // namespace spectrad::power
