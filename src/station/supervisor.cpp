#include "station/supervisor.h"

#include <fmt/format.h>

#include <algorithm>
#include <typeinfo>

#include "core/random_id.h"
#include "engine/choice/select_engine.h"
#include "station/preparation.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

/// An rtl_tcp server that does not answer holds a pipeline for 6 s; only a hung driver takes
/// longer.
constexpr auto patience = 7s;

bool has_failed(const Runner& runner) { return runner.analysis->status().state == State::failed; }

bool is_among(const Supervisor::Runners& runners, const std::shared_ptr<const Runner>& runner) {
    return std::ranges::find(runners, runner) != runners.end();
}

/// Whether it runs just what `config`, a pipeline of `whole`, asks for.
bool serves(const Runner& runner, const config::Config& whole,
            const config::PipelineConfig& config) {
    const auto same_sink = [&](const auto& one, const auto& other) {
        const Output &a = *one, &b = *other;
        return typeid(a) == typeid(b) && a.place() == b.place() &&
               a.has_same_sink(b, runner.outline);
    };
    return whole.node == runner.whole->node && whole.compute == runner.whole->compute &&
           config.settings == runner.config.settings && config.source == runner.config.source &&
           std::ranges::is_permutation(config.outputs, runner.config.outputs, same_sink);
}

/// Waits for a new run's first try at its source, and says why that was refused, if it was.
/// A radio that is absent may yet come, as at the start. One that refuses its settings will not.
std::optional<std::string> refusal_of(const Runner& runner, SteadyClock::time_point deadline) {
    const auto tried = [](const Status& now) {
        return now.opens + now.outages > 0 || now.state == State::waiting_for_subscriber;
    };
    while (!tried(runner.analysis->status()) && SteadyClock::now() < deadline &&
           !runner.analysis->ending(SteadyClock::now() + 10ms))
        continue;

    const auto now = runner.analysis->status();
    const bool listens = runner.config.source.options->listens();
    const bool refused = now.outages > 0 && (listens || now.refusals > 0);
    if (now.opens > 0 || (now.state != State::failed && !refused)) return std::nullopt;
    return fmt::format("{}: {}", runner.identity.pipeline, now.reason.value_or("it did not start"));
}

}  // namespace

struct Supervisor::Entry {
    PreparedPipeline prepared;
    std::shared_ptr<const Runner> kept;
    bool differs = true;  ///< From all that runs now.
    Retune retuned;       ///< What it takes over from a run with the same settings.
    std::unique_ptr<Engine> engine;
};

/// A config made ready to run, as far as that goes without disturbing the one that runs now.
struct Supervisor::Draft {
    ConfigPointer config;
    std::vector<Entry> entries;
    Uses uses;
    Runners leaving;
    Changes changes;
};

void Supervisor::set_up(const ConfigPointer& config) {
    auto draft = draft_for(config);
    destinations_.reserve(draft.uses);
    destinations_.commit(draft.uses);
    hooks_.listen(*config);
    for (auto& entry : draft.entries) runners_.push_back(make_runner(config, entry));
    config_ = config;
    uses_ = draft.uses;
}

void Supervisor::start() {
    for (const auto& runner : runners()) runner->station->start(hooks_.ended);
}

Changes Supervisor::reload(const ConfigPointer& config) {
    auto draft = draft_for(config);
    const auto before = runners();
    auto unwell = before;
    std::erase_if(unwell, [](const auto& runner) {
        const auto state = runner->analysis->status().state;
        return state != State::failed && state != State::waiting_for_source;
    });
    try {
        destinations_.reserve(draft.uses);
        make_engines(draft);
        hooks_.listen(*config);
        // What a radio makes of its settings is known only once the old pipeline has let go of it.
        require_sources(draft, commit(draft));
    } catch (const std::exception& error) {
        if (stop_.stop_requested()) throw;
        draft.entries.clear();  // Frees the engines and sources that were not used.
        const auto faults = go_back(before, unwell);
        if (faults.empty()) throw;
        throw RollbackError{
            fmt::format("{}; going back failed too: {}", error.what(), fmt::join(faults, "; "))};
    }
    config_ = config;
    uses_ = draft.uses;
    destinations_.keep_only(uses_);
    return draft.changes;
}

void Supervisor::withdraw_keys() {
    if (stop_.stop_requested()) return;
    auto config = std::make_shared<config::Config>(*config_);
    bool withdrawn = false;
    for (auto& use : uses_) {
        if (auto fewer = use.output->without_missing_keys()) {
            use.output = std::move(fewer);
            withdrawn = true;
        }
    }
    if (auto& control = config->control;
        control && control->curve && withdraw_missing_keys(*control->curve))
        withdrawn = true;
    if (!withdrawn) return;
    log::warning("clients whose key files are gone are no longer admitted");
    config_ = config;
    hooks_.listen(*config_);
    destinations_.commit(uses_);
}

/// Each step is taken whatever became of the others. Returns what went wrong, leaving out the
/// sources of the pipelines that were `unwell` anyway.
std::vector<std::string> Supervisor::go_back(const Runners& before, const Runners& unwell) {
    std::vector<std::string> faults;
    const auto attempt = [&](auto step) {
        try {
            step();
        } catch (const std::exception& error) {
            faults.emplace_back(error.what());
        }
    };
    const auto present = runners();
    if (present != before) log::warning("going back to the config that ran before");
    auto newcomers = present;
    std::erase_if(newcomers, [&](const auto& runner) { return is_among(before, runner); });
    retire(newcomers);
    attempt([&] { destinations_.commit(uses_); });
    destinations_.keep_only(uses_);
    attempt([&] { hooks_.listen(*config_); });

    auto after = before;
    for (std::size_t i = 0; i < before.size(); ++i)
        if (!is_among(present, before[i]))
            attempt([&] { after[i] = bring_back(config_->pipelines.at(i), *before[i]); });
    {
        const std::lock_guard lock{mutex_};
        runners_ = after;
    }
    const auto deadline = SteadyClock::now() + patience;
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (after[i] == before[i] || is_among(unwell, before[i])) continue;
        if (const auto refusal = refusal_of(*after[i], deadline)) faults.push_back(*refusal);
    }
    return faults;
}

/// Starts a new run in the place of `stopped`. If that throws, `stopped` stands for it as `failed`.
std::shared_ptr<const Runner> Supervisor::bring_back(const config::PipelineConfig& config,
                                                     const Runner& stopped) {
    try {
        const auto retuned = stopped.station->receiver().retuned();
        Entry entry{.prepared = prepare_one(config, config_->compute.cpu, retuned),
                    .retuned = retuned};
        entry.engine = select_engine(config_->compute, entry.prepared.plan.job, stop_.get_token());
        auto runner = make_runner(config_, entry);
        const std::lock_guard lock{mutex_};
        if (stop_.stop_requested()) throw std::runtime_error{"the daemon is stopping"};
        runner->station->start(hooks_.ended);
        runners_.push_back(runner);
        return runner;
    } catch (const std::exception& error) {
        if (!stop_.stop_requested()) stopped.analysis->fail_afterwards(error.what());
        throw std::runtime_error{fmt::format("{}: {}", config.settings.name, error.what())};
    }
}

Supervisor::Draft Supervisor::draft_for(const ConfigPointer& config) const {
    Draft draft{.config = config, .leaving = runners()};
    const auto serving = [&](const config::PipelineConfig& wanted) {
        return std::ranges::find_if(
            draft.leaving, [&](const auto& runner) { return serves(*runner, *config, wanted); });
    };
    auto pipelines = prepare(*config, [&](const config::PipelineConfig& wanted) {
        const auto same = serving(wanted);
        return same == draft.leaving.end() || has_failed(**same) ? nullptr : same->get();
    });
    draft.uses = uses_of(pipelines);
    for (const auto& runner : draft.leaving)
        draft.changes.stopped.push_back(runner->identity.pipeline);

    for (auto& pipeline : pipelines) {
        const auto& wanted = *pipeline.config;
        const auto& name = wanted.settings.name;
        auto& entry = draft.entries.emplace_back(Entry{std::move(pipeline)});
        const auto same = serving(wanted);
        entry.differs = same == draft.leaving.end();
        if (!entry.prepared.source) {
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
    destinations_.commit(draft.uses);
    Runners runners;
    runners.reserve(draft.entries.size());
    for (auto& entry : draft.entries)
        runners.push_back(entry.kept ? entry.kept : make_runner(draft.config, entry));

    const std::lock_guard lock{mutex_};
    if (stop_.stop_requested()) throw std::runtime_error{"the daemon is stopping"};
    for (std::size_t i = 0; i < runners.size(); ++i) {
        if (draft.entries[i].kept) continue;
        runners[i]->station->start(hooks_.ended);
        runners_.push_back(runners[i]);  // So that it is known, should the next one not start.
    }
    return runners_ = runners;
}

/// All have let go of their radios and ports before any other starts, since two may swap them.
void Supervisor::retire(const Runners& runners) {
    for (const auto& runner : runners) runner->analysis->stop();
    const auto deadline = SteadyClock::now() + patience;
    for (const auto& runner : runners) {
        if (!runner->analysis->ending(deadline)) {
            log::warning("{}: did not stop in time, and may still hold its source",
                         runner->identity.pipeline);
            runner->analysis->abandon();
        }
        const std::lock_guard lock{mutex_};
        std::erase(runners_, runner);
        abandoned_.push_back(runner);
        std::erase_if(abandoned_,
                      [](const auto& one) { return one->analysis->ending().has_value(); });
    }
}

std::shared_ptr<const Runner> Supervisor::make_runner(const ConfigPointer& whole, Entry& entry) {
    const auto& config = *entry.prepared.config;
    const auto& settings = config.settings;
    const Identity identity{whole->node, settings.name, random_id()};
    const auto& prepared = entry.prepared;
    Sinks sinks;
    for (const auto& output : config.outputs)
        sinks.push_back(destinations_.tap({output, prepared.outline}, identity));
    if (auto tap = hooks_.tap ? hooks_.tap(identity, settings) : nullptr)
        sinks.push_back(std::move(tap));
    for (const auto& warning : prepared.warnings) log::warning("{}", warning);

    const auto make_engine = [afresh = engine_maker(whole->compute),
                              ready = std::make_shared<std::unique_ptr<Engine>>(std::move(
                                  entry.engine))](const Job& job, const std::stop_token& stop) {
        return *ready ? std::move(*ready) : afresh(job, stop);
    };
    const auto station =
        std::make_shared<Station>(settings, std::move(entry.prepared.source), entry.retuned);
    return std::make_shared<Runner>(Runner{whole, config, identity, prepared.plan, prepared.outline,
                                           station,
                                           station->add(settings, make_engine, std::move(sinks))});
}

void Supervisor::require_sources(const Draft& draft, const Runners& runners) const {
    const auto deadline = SteadyClock::now() + patience;
    for (std::size_t i = 0; i < runners.size(); ++i) {
        if (!draft.entries[i].differs) continue;
        if (const auto refusal = refusal_of(*runners[i], deadline))
            throw std::runtime_error{*refusal};
    }
}

bool Supervisor::is_held_by_earlier_run(const std::string& pipeline) const {
    const std::lock_guard lock{mutex_};
    return std::ranges::any_of(abandoned_, [&](const auto& runner) {
        return runner->identity.pipeline == pipeline && runner->analysis->status().driver_hung;
    });
}

Supervisor::Runners Supervisor::runners() const {
    const std::lock_guard lock{mutex_};
    return runners_;
}

void Supervisor::stop() {
    stop_.request_stop();
    for (const auto& runner : runners()) runner->analysis->stop();
}

}  // namespace spectrad
