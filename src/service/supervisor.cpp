#include "service/supervisor.h"

#include <algorithm>

#include "engine/select_engine.h"
#include "service/preparation.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

/// An rtl_tcp server that does not answer holds a pipeline for 6 s; only a hung driver takes
/// longer.
constexpr auto patience = 7s;

bool has_failed(Runner& runner) {
    return runner.pipeline().snapshot().status.state == State::failed;
}

}  // namespace

/// A config made ready to run, as far as that goes without disturbing the one that runs now.
struct Supervisor::Draft {
    struct Entry {
        PreparedPipeline prepared;
        std::shared_ptr<Runner> kept;
        bool differs = true;  ///< From all that runs now.
        std::unique_ptr<Engine> engine;
    };

    ConfigPointer config;
    std::vector<Entry> entries;
    std::vector<EndpointNeed> needs;
    Runners leaving;
    Changes changes;
};

void Supervisor::set_up(const ConfigPointer& config) {
    auto draft = draft_for(config);
    publisher_.settle(draft.needs);
    hooks_.listen(*config);
    for (std::size_t i = 0; i < draft.entries.size(); ++i)
        runners_.push_back(make_runner(draft, i));
    config_ = config;
    needs_ = draft.needs;
}

void Supervisor::start() {
    for (const auto& runner : runners()) runner->start(hooks_.ended);
}

Changes Supervisor::reload(const ConfigPointer& config) {
    auto draft = draft_for(config);
    try {
        publisher_.reserve(draft.needs);
        make_engines(draft);
        hooks_.listen(*config);
    } catch (const std::exception&) {
        publisher_.settle(needs_);
        hooks_.listen(*config_);
        throw;
    }
    // What a radio makes of its settings is known only once the old pipeline has let go of it.
    try {
        require_sources(draft, commit(draft));
    } catch (const std::exception&) {
        if (!stop_.stop_requested()) go_back();
        throw;
    }
    config_ = config;
    needs_ = draft.needs;
    return draft.changes;
}

void Supervisor::go_back() {
    log::warning("going back to the config that ran before");
    try {
        auto draft = draft_for(config_);
        make_engines(draft);
        commit(draft);
        hooks_.listen(*config_);
    } catch (const std::exception& error) {
        log::error("cannot go back: {}", error.what());
    }
}

Supervisor::Draft Supervisor::draft_for(const ConfigPointer& config) const {
    Draft draft{.config = config, .leaving = runners()};
    auto pipelines = prepare(*config);
    for (const auto& pipeline : config->pipelines)
        for (const auto& output : pipeline.outputs)
            draft.needs.push_back({output.settings, most_bins_on(output.settings, pipelines)});
    for (const auto& runner : draft.leaving)
        draft.changes.stopped.push_back(runner->identity().pipeline);

    for (auto& pipeline : pipelines) {
        const auto& wanted = *pipeline.config;
        const auto& name = wanted.settings.name;
        auto& entry = draft.entries.emplace_back(Draft::Entry{std::move(pipeline)});
        const auto same = std::ranges::find_if(
            draft.leaving, [&](const auto& runner) { return runner->serves(*config, wanted); });
        entry.differs = same == draft.leaving.end();
        if (!entry.differs && !has_failed(**same)) {
            entry.kept = *same;
            draft.leaving.erase(same);
        }
        auto& changes = draft.changes;
        const bool known = std::erase(changes.stopped, name) > 0;
        (entry.kept ? changes.kept : known ? changes.restarted : changes.started).push_back(name);
    }
    return draft;
}

/// Beforehand, so that a lack of engines stops nothing, and a slow compiler lengthens no gap.
void Supervisor::make_engines(Draft& draft) const {
    for (auto& entry : draft.entries)
        if (!entry.kept)
            entry.engine =
                select_engine(draft.config->compute, entry.prepared.plan.job, stop_.get_token());
}

/// Returns the runners of the draft's entries.
Supervisor::Runners Supervisor::commit(Draft& draft) {
    retire(draft.leaving);
    publisher_.settle(draft.needs);
    Runners runners;
    runners.reserve(draft.entries.size());
    for (std::size_t i = 0; i < draft.entries.size(); ++i)
        runners.push_back(draft.entries[i].kept ? draft.entries[i].kept : make_runner(draft, i));

    const std::lock_guard lock{mutex_};
    if (stop_.stop_requested()) throw std::runtime_error{"the daemon is stopping"};
    for (std::size_t i = 0; i < runners.size(); ++i) {
        if (draft.entries[i].kept) continue;
        runners[i]->start(hooks_.ended);
        runners_.push_back(runners[i]);  // So that it is known, should the next one not start.
    }
    return runners_ = runners;
}

/// All have let go of their radios and ports before any other starts, since two may swap them.
void Supervisor::retire(const Runners& runners) {
    for (const auto& runner : runners) runner->pipeline().stop();
    const auto deadline = SteadyClock::now() + patience;
    for (const auto& runner : runners) {
        if (!runner->await_end(deadline)) {
            log::warning("{}: did not stop in time, and may still hold its source",
                         runner->identity().pipeline);
            runner->pipeline().abandon();
        }
        const std::lock_guard lock{mutex_};
        std::erase(runners_, runner);
    }
}

std::shared_ptr<Runner> Supervisor::make_runner(Draft& draft, std::size_t index) {
    auto& entry = draft.entries[index];
    const auto& config = *entry.prepared.config;
    const auto& settings = config.settings;
    const Identity identity{draft.config->node, settings.name, new_run_id()};
    std::vector<std::unique_ptr<Output>> outputs;
    for (const auto& output : config.outputs) {
        outputs.push_back(publisher_.open(output.settings, identity, settings.spectrum.traces));
        log::info("{}: publishing {} {}", settings.name,
                  output.settings.role == EndpointRole::bind ? "on" : "to",
                  output.settings.address);
    }
    for (const auto& warning : entry.prepared.warnings) log::warning("{}", warning);

    const auto make_engine = [compute = draft.config->compute,
                              ready = std::make_shared<std::unique_ptr<Engine>>(std::move(
                                  entry.engine))](const Job& job, const std::stop_token& stop) {
        return *ready ? std::move(*ready) : select_engine(compute, job, stop);
    };
    return std::make_shared<Runner>(
        draft.config, config, identity,
        std::make_unique<Pipeline>(settings, std::move(entry.prepared.source), make_engine,
                                   std::move(outputs)));
}

/// A radio that is absent may yet come, as at the start. One that refuses its settings will not.
void Supervisor::require_sources(const Draft& draft, const Runners& runners) const {
    const auto deadline = SteadyClock::now() + patience;
    for (std::size_t i = 0; i < runners.size(); ++i) {
        if (!draft.entries[i].differs) continue;
        auto& runner = *runners[i];
        const auto tried = [](const Snapshot& now) {
            return now.opens + now.outages > 0 || now.status.state == State::waiting_for_subscriber;
        };
        while (!tried(runner.pipeline().snapshot()) && SteadyClock::now() < deadline &&
               !runner.await_end(SteadyClock::now() + 10ms))
            continue;

        const auto now = runner.pipeline().snapshot();
        const bool port_refused =
            std::holds_alternative<UdpSettings>(runner.config().source.kind) && now.outages > 0;
        if (now.opens == 0 && (now.status.state == State::failed || port_refused))
            throw std::runtime_error{fmt::format("{}: {}", runner.identity().pipeline,
                                                 now.status.reason.value_or("it did not start"))};
    }
}

Supervisor::Runners Supervisor::runners() const {
    const std::lock_guard lock{mutex_};
    return runners_;
}

void Supervisor::stop() {
    stop_.request_stop();
    for (const auto& runner : runners()) runner->pipeline().stop();
}

}  // namespace spectrad
