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

std::optional<double> zoom_hz_of(const Runner& runner) {
    if (!runner.config.settings.zoom) return std::nullopt;
    return runner.analysis->status().center_hz;
}

/// Whether a run with that outline would do for both pipelines, each of its own whole config.
bool ask_the_same(const config::Config& whole, const config::PipelineConfig& config,
                  const config::Config& other_whole, const config::PipelineConfig& other,
                  const RunOutline& outline) {
    const auto same_sink = [&](const auto& one, const auto& another) {
        const Output &a = *one, &b = *another;
        return typeid(a) == typeid(b) && a.place() == b.place() && a.has_same_sink(b, outline);
    };
    return whole.node == other_whole.node && whole.compute == other_whole.compute &&
           config.settings == other.settings && config.source == other.source &&
           config.from == other.from &&
           std::ranges::is_permutation(config.outputs, other.outputs, same_sink);
}

/// Whether it runs just what `config`, a pipeline of `whole`, asks for.
bool serves(const Runner& runner, const config::Config& whole,
            const config::PipelineConfig& config) {
    return ask_the_same(whole, config, *runner.whole, runner.config, runner.outline);
}

/// Those of `runners` that are well, and whose pipelines are the same in both configs.
Supervisor::Runners unchanged_between(const config::Config& before, const config::Config& after,
                                      Supervisor::Runners runners) {
    std::erase_if(runners, [&](const auto& runner) {
        for (const auto& was : before.pipelines)
            for (const auto& is : after.pipelines)
                if (was.settings.name == runner->identity.pipeline &&
                    ask_the_same(after, is, before, was, runner->outline))
                    return has_failed(*runner) || runner->station->has_ended();
        return true;
    });
    return runners;
}

/// Those of `runners` that can go on under that config. A source goes on while any that reads it
/// does, unless it has ended and is wanted again.
Running runs_to_keep(const Supervisor::Runners& runners, const config::Config& config) {
    Running kept;
    for (const auto& wanted : config.pipelines)
        for (const auto& runner : runners)
            if (serves(*runner, config, wanted) && !has_failed(*runner))
                kept[wanted.settings.name] = runner;
    for (const auto& wanted : config.pipelines) {
        if (kept.contains(wanted.settings.name)) continue;
        std::erase_if(kept, [&](const auto& entry) {
            return entry.second->config.owner() == wanted.owner() &&
                   entry.second->station->has_ended();
        });
    }
    return kept;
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
    std::unique_ptr<Engine> engine;
    std::optional<double> zoom_hz;  ///< Where the zoom that it follows had been moved to.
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
    auto draft = draft_for(config, {});
    destinations_.reserve(draft.uses);
    destinations_.commit(draft.uses);
    hooks_.listen(*config);
    runners_ = make_runners(draft);
    config_ = as_read_ = config;
    uses_ = draft.uses;
}

void Supervisor::start() {
    for (const auto& runner : runners()) Station::start(runner->analysis, hooks_.ended);
}

Changes Supervisor::reload(const ConfigPointer& config) {
    // One that restarts only to undo adjust() keeps its tuning, as it would have by going on.
    auto changes = apply(draft_for(config, unchanged_between(*as_read_, *config, runners())), true);
    as_read_ = config;
    return changes;
}

Changes Supervisor::adjust(const Edit& edit) {
    const auto config = std::make_shared<config::Config>(*config_);
    edit(*config);
    return apply(draft_for(config, runners()), false);
}

Changes Supervisor::apply(Draft draft, bool with_listeners) {
    const auto config = draft.config;
    const auto before = runners();
    auto unwell = before;
    std::erase_if(unwell, [](const auto& runner) {
        const auto state = runner->analysis->status().state;
        return state != State::failed && state != State::waiting_for_source;
    });
    try {
        destinations_.reserve(draft.uses);
        make_engines(draft);
        if (with_listeners) hooks_.listen(*config);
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
            // In the config too, from which adjust() would bring the keys back.
            for (auto& pipeline : config->pipelines)
                std::ranges::replace(pipeline.outputs, use.output, fewer);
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

    Stations stations;
    for (const auto& runner : runners())
        if (!runner->station->has_ended()) stations[runner->config.owner()] = runner->station;
    auto after = before;
    Runners brought_back;
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (is_among(present, before[i])) continue;
        attempt([&] {
            brought_back.push_back(after[i] =
                                       bring_back(config_->pipelines.at(i), *before[i], stations));
        });
    }
    attempt([&] { start(brought_back); });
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

/// Makes a new run in the place of `stopped`. If that throws, `stopped` stands for it as `failed`.
std::shared_ptr<const Runner> Supervisor::bring_back(const config::PipelineConfig& config,
                                                     const Runner& stopped, Stations& stations) {
    try {
        const auto& cpu = config_->compute.cpu;
        auto& station = stations[config.owner()];
        if (!station || station->has_ended()) {
            const auto& owner =
                *std::ranges::find(config_->pipelines, config.owner(),
                                   [](const auto& one) { return one.settings.name; });
            const auto retuned = stopped.station->receiver().retuned();
            station = std::make_shared<Station>(owner.settings,
                                                prepare_one(owner, cpu, retuned).source, retuned);
        }
        Entry entry{.prepared = prepare_on(facts_of(*station), config, cpu),
                    .zoom_hz = zoom_hz_of(stopped)};
        entry.engine = select_engine(config_->compute, entry.prepared.plan.job, stop_.get_token());
        return make_runner(config_, entry, station);
    } catch (const std::exception& error) {
        if (!stop_.stop_requested()) stopped.analysis->fail_afterwards(error.what());
        throw std::runtime_error{fmt::format("{}: {}", config.settings.name, error.what())};
    }
}

Supervisor::Draft Supervisor::draft_for(const ConfigPointer& config, const Runners& tuned) const {
    Draft draft{.config = config, .leaving = runners()};
    const auto kept = runs_to_keep(draft.leaving, *config);
    Retunes retunes;
    for (const auto& runner : tuned)
        retunes[runner->config.owner()] = runner->station->receiver().retuned();
    auto pipelines = prepare(*config, kept, draft.leaving, retunes);
    draft.uses = uses_of(pipelines);
    for (const auto& runner : draft.leaving)
        draft.changes.stopped.push_back(runner->identity.pipeline);

    for (auto& pipeline : pipelines) {
        const auto& wanted = *pipeline.config;
        const auto& name = wanted.settings.name;
        auto& entry = draft.entries.emplace_back(Entry{std::move(pipeline)});
        entry.differs = std::ranges::none_of(
            draft.leaving, [&](const auto& runner) { return serves(*runner, *config, wanted); });
        for (const auto& runner : tuned)
            if (runner->identity.pipeline == name) entry.zoom_hz = zoom_hz_of(*runner);
        if (kept.contains(name)) std::erase(draft.leaving, entry.kept = kept.at(name));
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

/// One for each of the draft's entries.
Supervisor::Runners Supervisor::make_runners(Draft& draft) {
    Stations stations;
    for (auto& [prepared, kept, differs, engine, zoom_hz] : draft.entries) {
        auto& station = stations[prepared.config->owner()];
        if (kept) station = kept->station;
        if (prepared.source)
            station = std::make_shared<Station>(prepared.config->settings,
                                                std::move(prepared.source), prepared.facts.retuned);
    }
    Runners runners;
    runners.reserve(draft.entries.size());
    for (auto& entry : draft.entries)
        runners.push_back(entry.kept ? entry.kept
                                     : make_runner(draft.config, entry,
                                                   stations.at(entry.prepared.config->owner())));
    return runners;
}

Supervisor::Runners Supervisor::commit(Draft& draft) {
    retire(draft.leaving);
    destinations_.commit(draft.uses);
    const auto all = make_runners(draft);
    auto newcomers = all;
    std::erase_if(newcomers,
                  [kept = runners()](const auto& runner) { return is_among(kept, runner); });
    start(newcomers);
    const std::lock_guard lock{mutex_};
    return runners_ = all;
}

void Supervisor::start(const Runners& newcomers) {
    const std::lock_guard lock{mutex_};
    if (stop_.stop_requested()) throw std::runtime_error{"the daemon is stopping"};
    for (const auto& runner : newcomers) {
        Station::start(runner->analysis, hooks_.ended);
        runners_.push_back(runner);  // So that it is known, should the next one not start.
    }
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

std::shared_ptr<const Runner> Supervisor::make_runner(const ConfigPointer& whole, Entry& entry,
                                                      const std::shared_ptr<Station>& station) {
    const auto& config = *entry.prepared.config;
    auto settings = config.settings;
    if (settings.zoom && entry.zoom_hz) settings.zoom->center_hz = *entry.zoom_hz;
    const Identity identity{whole->node, settings.name, random_id()};
    const auto& prepared = entry.prepared;
    Sinks sinks;
    for (const auto& use : uses_of(prepared)) sinks.push_back(destinations_.tap(use, identity));
    if (auto tap = hooks_.tap ? hooks_.tap(identity, settings) : nullptr)
        sinks.push_back(std::move(tap));
    for (const auto& warning : prepared.warnings) log::warning("{}", warning);

    // A source that runs already may have changed since the engine was made.
    const auto ready = std::make_shared<std::unique_ptr<Engine>>(std::move(entry.engine));
    const auto make_engine = [ready, foreseen = prepared.plan.job,
                              afresh = engine_maker(whole->compute)](const Job& job,
                                                                     const std::stop_token& stop) {
        if (job != foreseen) ready->reset();
        return *ready ? std::move(*ready) : afresh(job, stop);
    };
    auto analysis = station->make(settings, make_engine, std::move(sinks));
    return std::make_shared<Runner>(Runner{whole, config, identity, prepared.plan, prepared.outline,
                                           station, std::move(analysis)});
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
    destinations_.hurry();
    for (const auto& runner : runners()) runner->analysis->stop();
}

}  // namespace spectrad
