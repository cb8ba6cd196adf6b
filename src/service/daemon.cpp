#include "service/daemon.h"

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "engine/select_engine.h"
#include "pipeline/pipeline.h"
#include "service/preparation.h"
#include "service/process_exit.h"

namespace spectrad {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

// Counted from the request to stop.
constexpr auto abandon_pipelines_after = 600ms, abandon_subscribers_after = 1000ms,
               abandon_everything_after = 1500ms;

/// The event loop. It waits for nothing but events, so that a signal is always heard.
class Daemon {
public:
    explicit Daemon(const config::Config& config) {
        auto prepared = prepare(config);
        for (auto& pipeline : prepared) add_pipeline(config, pipeline, prepared);
    }

    [[noreturn]] void run() {
        signals_.add(SIGTERM);
        signals_.add(SIGINT);
        signals_.async_wait([this](const auto&, int number) {
            stop(0);
            log::info("stopping on {}", number == SIGINT ? "SIGINT" : "SIGTERM");
        });
        for (const auto& pipeline : pipelines_) start(*pipeline);
        tick();
        loop_.run();
        exit_now(exit_status_);
    }

private:
    void add_pipeline(const config::Config& config, PreparedPipeline& pipeline,
                      const std::vector<PreparedPipeline>& all) {
        const auto& settings = pipeline.config->settings;
        const Identity identity{config.node, settings.name, new_run_id()};
        std::vector<std::unique_ptr<Output>> outputs;
        for (const auto& output : pipeline.config->outputs) {
            outputs.push_back(publisher_.open(output.settings, most_bins_on(output.settings, all),
                                              identity, settings.spectrum.traces));
            log::info("{}: publishing {} {}", settings.name,
                      output.settings.role == EndpointRole::bind ? "on" : "to",
                      output.settings.address);
        }
        for (const auto& warning : pipeline.warnings) log::warning("{}", warning);
        const auto make_engine = [compute = config.compute](const Job& job,
                                                            const std::stop_token& stop) {
            return select_engine(compute, job, stop);
        };
        pipelines_.push_back(std::make_unique<Pipeline>(settings, std::move(pipeline.source),
                                                        make_engine, std::move(outputs)));
    }

    /// The thread is never joined, since a driver may keep it.
    void start(Pipeline& pipeline) {
        ++running_;
        std::thread{[this, &pipeline] {
            pthread_setname_np(pthread_self(), "capture");
            const auto ending = pipeline.run();
            asio::post(loop_, [this, ending] { on_ended(ending); });
        }}.detach();
    }

    void tick() {
        for (const auto& pipeline : pipelines_) pipeline->tick();
        ticker_.expires_after(500ms);
        ticker_.async_wait([this](const auto&) { tick(); });
    }

    void on_ended(Pipeline::Ending ending) {
        using Ending = Pipeline::Ending;
        if (ending == Ending::no_engine) stop(1);
        if (!stopping_ && ending != Ending::finished)
            exit_status_ = std::max(exit_status_, ending == Ending::bad_input ? 2 : 1);
        if (--running_ == 0) close_outputs();
    }

    void stop(int exit_status) {
        if (std::exchange(stopping_, true)) return;
        exit_status_ = exit_status;
        exit_after(abandon_everything_after, exit_status);
        for (const auto& pipeline : pipelines_) pipeline->stop();
        deadline_.expires_after(abandon_pipelines_after);
        deadline_.async_wait([this](const auto&) {
            if (running_ > 0) log::warning("{} pipeline(s) did not stop in time", running_);
            for (const auto& pipeline : pipelines_) pipeline->abandon();
            close_outputs();
            deadline_.expires_after(abandon_subscribers_after - abandon_pipelines_after);
            deadline_.async_wait([this](const auto&) { loop_.stop(); });
        });
    }

    /// Delivering what is queued can take as long as a lossless subscriber likes.
    void close_outputs() {
        if (std::exchange(closing_, true)) return;
        std::thread{[this] {
            publisher_.close();
            loop_.stop();
        }}.detach();
    }

    asio::io_context loop_;
    asio::signal_set signals_{loop_};
    asio::steady_timer ticker_{loop_}, deadline_{loop_};
    ZmqPublisher publisher_;
    std::vector<std::unique_ptr<Pipeline>> pipelines_;
    std::size_t running_ = 0;
    bool stopping_ = false, closing_ = false;
    int exit_status_ = 0;
};

}  // namespace

void run_daemon(const config::Config& config) {
    Daemon daemon{config};
    try {
        daemon.run();
    } catch (const std::exception& error) {
        // Threads that are running use the daemon, so it must not be destroyed.
        log::error("{}", error.what());
        exit_now(1);
    }
}

}  // namespace spectrad
