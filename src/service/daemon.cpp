#include "service/daemon.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <future>

#include "config/edits.h"
#include "core/endpoint_address.h"
#include "service/control_commands.h"
#include "service/monitor.h"
#include "service/notifier.h"
#include "service/process_exit.h"
#include "service/reloader.h"
#include "service/web/site.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

// Counted from the request to stop.
constexpr auto abandon_pipelines_after = 600ms, abandon_subscribers_after = 1000ms,
               abandon_everything_after = 1500ms;

void announce_http(const std::string& address, bool with_page) {
    const auto root = "http" + address.substr(std::size("tcp") - 1);
    log::info("metrics at {}/metrics", root);
    if (with_page) log::info("watch the spectrum at {}/", root);
}

/// The life of the process: starting, ready, reloading, stopping. All of it runs on the event loop.
class Daemon {
public:
    Daemon(const ConfigRecipe& recipe, Foreground foreground)
        : supervisor_{{.listen = [this](const config::Config& config) { listen(config); },
                       .ended = [this] { loop_.post([this] { review(); }); },
                       .tap = std::bind_front(&web::Feeds::tap, &feeds_)}},
          reloader_{loop_, supervisor_, recipe, [this] { notifier_.reloading(); },
                    [this](const Reloader::Outcome& outcome) { on_reloaded(outcome); }},
          foreground_{std::move(foreground)} {
        const auto config = read_config(recipe);
        if (foreground_.http_socket)
            http_.adopt(config->http_address.value(), std::move(foreground_.http_socket));
        supervisor_.set_up(config);
        if (const char* const path = std::getenv("SPECTRAD_RELOAD_SOCKET"); path && *path)
            reload_socket_.configure(config::ControlSettings{
                checked_endpoint(std::string{"ipc://"} + path, EndpointRole::bind)});
    }

    [[noreturn]] void run() {
        loop_.on_signal(SIGTERM, [this] { stop_on("SIGTERM"); });
        loop_.on_signal(SIGINT, [this] { stop_on("SIGINT"); });
        if (foreground_.announce) {
            // Unless nohup has been asked to outlive the terminal.
            if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
                loop_.on_signal(SIGHUP, [this] { stop_on("SIGHUP"); });
            foreground_.announce();
        } else {
            loop_.on_signal(SIGHUP, [this] { reloader_.request(); });
        }
        looping_ = true;
        supervisor_.start();
        tick();
        await_engines();
        if (const auto period = notifier_.watchdog_period()) feed_watchdog(*period / 4);
        loop_.run();
        control_.configure(std::nullopt);  // Removes its socket file.
        reload_socket_.configure(std::nullopt);
        if (const auto lost = supervisor_.records_lost(true); lost > 0) {
            exit_status_ = std::max(exit_status_, 1);
            exit_after(abandon_everything_after - abandon_subscribers_after, exit_status_);
            log::error("the logs lost {} record(s) in this run", lost);
        }
        exit_now(exit_status_);
    }

private:
    /// From the thread of a reload, or before the loop runs.
    void listen(const config::Config& config) {
        std::optional<std::string> no_http;
        const auto move = std::make_shared<std::packaged_task<void()>>([&] {
            no_http = move_http(config);
            feeds_.configure(config.http_address && config.page.enabled && !no_http);
            control_.configure(config.control);
            history_.node = config.node;
        });
        auto moved = move->get_future();
        looping_ ? loop_.post([move] { (*move)(); }) : (*move)();
        moved.get();
        if (config.control) log::info("control at {}", config.control->address);
        if (no_http)
            log::warning(
                "running without the page and metrics: {}; to choose another port, add "
                "--set http.listen=127.0.0.1:PORT",
                *no_http);
        else if (config.http_address && !foreground_.announce)
            announce_http(*config.http_address, config.page.enabled);
    }

    /// Returns why an optional listener could not be had.
    std::optional<std::string> move_http(const config::Config& config) {
        try {
            http_.move_to(config.http_address);
        } catch (const std::runtime_error& error) {
            if (!config.http_optional) throw;
            http_.move_to(std::nullopt);
            site_.configure(std::nullopt, config);
            return error.what();
        }
        site_.configure(config.http_address, config);
        return std::nullopt;
    }

    void serve_http(const HttpRequest& request, HttpServer::Respond respond) {
        if (site_.serve(request, respond)) return;
        // Health tells a web site next to nothing, and load balancers ask under any name.
        if (auto refusal = site_.refuse_foreign(request); refusal && request.path != "/healthz")
            return respond(std::move(*refusal));
        monitor_.serve(request.path, std::move(respond));
    }

    DaemonReport report() const {
        auto report = history_;
        for (const auto& runner : supervisor_.runners()) {
            auto now = runner->analysis->status();
            // A reload frees no radio from a hung driver, and the new run would wait for ever.
            if (now.state == State::waiting_for_source && now.opens == 0 &&
                supervisor_.is_held_by_earlier_run(runner->identity.pipeline))
                now.stalled = now.driver_hung = true;
            report.pipelines.push_back({runner->identity, std::move(now)});
            if (runner->config.opened_by_page)
                report.page_zooms.push_back(runner->identity.pipeline);
        }
        return report;
    }

    void tick() {
        for (const auto& runner : supervisor_.runners()) runner->analysis->tick();
        if (foreground_.rate_is_guessed) review_rate();
        const auto now = report();
        notifier_.flush();
        notifier_.status(status_line(now));
        for (const auto& pipeline : now.pipelines)
            if (pipeline.status.stalled && stall_warning_.allow())
                log::error("{}: has stopped making progress{}", pipeline.identity.pipeline,
                           pipeline.status.driver_hung
                               ? ": a call to the radio's driver has not returned"
                               : "");
        ticker_.start(500ms, [this] { tick(); });
    }

    /// An rtl_tcp server tells what it is only to its one client.
    void review_rate() {
        const auto runners = supervisor_.runners();
        if (runners.empty()) return;
        const auto& first = runners.front()->config;
        const auto source = runners.front()->station->receiver().monitor().state();
        if (source.opens == 0) return;
        foreground_.rate_is_guessed = false;
        const double guess_hz = first.source.tuning.sample_rate_hz.value_or(0);
        const double hz = config::nearest_rate(source.stream.listed_rates_hz, guess_hz);
        if (hz == guess_hz) return;
        reloader_.adjust(
            [name = first.settings.name, hz](auto& config) { config::set_rate(config, name, hz); },
            [](const auto&) {});
    }

    void await_engines() {
        review();
        if (!ready_ && !stopping_) deadline_.start(20ms, [this] { await_engines(); });
    }

    /// This timer keeps firing while a pipeline hangs, so its firing alone proves nothing.
    void feed_watchdog(SteadyClock::duration period) {
        const auto stalled = [](const auto& pipeline) { return pipeline.status.stalled; };
        if (std::ranges::none_of(report().pipelines, stalled)) notifier_.keep_alive();
        feeder_.start(period, [this, period] { feed_watchdog(period); });
    }

    /// Moves on to whatever the pipelines' progress now calls for.
    void review() {
        if (reloader_.busy() && !stopping_) return;
        const auto runners = supervisor_.runners();
        bool all_ended = true, all_began = true;
        int status = runners.empty() ? 1 : 0;
        for (const auto& runner : runners) {
            const auto ending = runner->analysis->ending();
            if (ending == Analysis::Ending::no_engine) stop(1);
            if (ending) status = std::max(status, exit_status_for(*ending));
            all_ended = all_ended && ending;
            all_began = all_began && (ending || runner->analysis->status().has_engine);
        }
        if (all_began && !stopping_ && !closing_ && !std::exchange(ready_, true)) {
            announce_ready();
            if (!all_ended) reloader_.allow(true);
        }
        if (!all_ended) return;
        if (!stopping_) exit_status_ = status;
        close_outputs();
    }

    void announce_ready() {
        notifier_.status(status_line(report()));
        notifier_.ready();
    }

    void on_reloaded(const Reloader::Outcome& outcome) {
        if (outcome.adjusted) return review();
        ++(outcome.error ? history_.reloads_refused : history_.reloads);
        history_.reload_error = outcome.error;
        if (!stopping_) announce_ready();
        review();
    }

    void stop_on(const char* signal) {
        if (stopping_) return;
        stop(0);
        log::info("stopping on {}", signal);  // From here on, an alarm ends any wait.
    }

    void stop(int exit_status) {
        if (std::exchange(stopping_, true)) return;
        exit_status_ = supervisor_.records_lost(false) > 0 ? 1 : exit_status;
        exit_after(abandon_everything_after, exit_status_);
        reloader_.allow(false);
        notifier_.stopping();
        supervisor_.stop();
        deadline_.start(abandon_pipelines_after, [this] { abandon_pipelines(); });
    }

    void abandon_pipelines() {
        for (const auto& runner : supervisor_.runners()) {
            if (runner->analysis->ending()) continue;
            runner->analysis->abandon();
            log::warning("{}: did not stop in time", runner->identity.pipeline);
        }
        close_outputs();
        deadline_.start(abandon_subscribers_after - abandon_pipelines_after,
                        [this] { loop_.stop(); });
    }

    /// Delivering what is queued can take as long as a subscriber or a reader likes, so systemd,
    /// which gives a stopping service only so long, is not told.
    void close_outputs() {
        if (std::exchange(closing_, true)) return;
        reloader_.allow(false);
        in_background("close", [this] {
            supervisor_.close_outputs();
            loop_.stop();
        });
    }

    EventLoop loop_;
    Timer ticker_{loop_}, feeder_{loop_}, deadline_{loop_};
    Notifier notifier_;
    web::Feeds feeds_;
    Supervisor supervisor_;
    Reloader reloader_;
    Foreground foreground_;
    const Controls controls_{loop_, supervisor_, reloader_, [this] { return report(); }};
    ControlServer control_{loop_, std::bind_front(serve_control, std::cref(controls_))};
    /// For the unit's ExecReload, which must learn the outcome.
    ControlServer reload_socket_{
        loop_, std::bind_front(serve_control, Controls{loop_, supervisor_, reloader_, {}, true})};
    Monitor monitor_{loop_, controls_.report};
    web::Site site_{controls_, feeds_};
    HttpServer http_{loop_, std::bind_front(&Daemon::serve_http, this)};
    DaemonReport history_{.start_time_ns = utc_now_ns()};
    log::RateLimit stall_warning_;
    bool looping_ = false, ready_ = false, stopping_ = false, closing_ = false;
    int exit_status_ = 0;
};

}  // namespace

void run_daemon(const ConfigRecipe& recipe, Foreground foreground) {
    Daemon daemon{recipe, std::move(foreground)};
    try {
        daemon.run();
    } catch (const std::exception& error) {
        // Threads that are running use the daemon, so it must not be destroyed.
        log::error("{}", error.what());
        exit_now(1);
    }
}

}  // namespace spectrad
