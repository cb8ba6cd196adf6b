#include "service/reloader.h"

#include <fmt/format.h>

namespace spectrad {
namespace {

/// Opening a pipe again would wait for ever, or eat a pipeline's samples.
void refuse_pipe(const std::string& file) {
    std::error_code unknown;
    if (std::filesystem::is_other(file, unknown))
        throw InputError{file + " is not a plain file, so it cannot be read again"};
}

std::string summary_of(const Changes& changes) {
    std::vector<std::string> parts;
    const auto add = [&](std::string_view verb, const std::vector<std::string>& names) {
        if (!names.empty()) parts.push_back(fmt::format("{} {}", verb, fmt::join(names, ", ")));
    };
    add("kept", changes.kept);
    add("restarted", changes.restarted);
    add("started", changes.started);
    add("stopped", changes.stopped);
    return fmt::format("{}", fmt::join(parts, "; "));
}

/// A mistake elsewhere in the config must not keep a withdrawn client in.
void withdraw_keys(Supervisor& supervisor) {
    try {
        supervisor.withdraw_keys();
    } catch (const std::exception& error) {
        log::error("while withdrawing keys: {}", error.what());
    }
}

}  // namespace

Supervisor::ConfigPointer read_config(const ConfigRecipe& recipe) {
    if (recipe.made) return recipe.made;
    return std::make_shared<config::Config>(recipe.file.empty()
                                                ? config::demo(recipe.overrides)
                                                : config::load(recipe.file, recipe.overrides));
}

Reloader::Reloader(EventLoop& loop, Supervisor& supervisor, ConfigRecipe recipe,
                   EventLoop::Handler on_begin, Listener on_end)
    : loop_{loop},
      supervisor_{supervisor},
      recipe_{std::move(recipe)},
      on_begin_{std::move(on_begin)},
      on_end_{std::move(on_end)} {}

void Reloader::allow(bool allowed) {
    allowed_ = allowed;
    begin_if_due();
}

void Reloader::request(Listener listener) {
    wanted_ = true;
    if (listener) waiting_.push_back(std::move(listener));
    begin_if_due();
}

void Reloader::adjust(Supervisor::Edit edit, Listener listener) {
    adjustments_.emplace_back(std::move(edit), std::move(listener));
    begin_if_due();
}

void Reloader::between_reloads(EventLoop::Handler retune) {
    waiting_retunes_.push_back(std::move(retune));
    const bool reload_is_due = allowed_ && (wanted_ || !adjustments_.empty());
    if (!busy_ && !reload_is_due) begin_retunes();
}

void Reloader::begin_retunes() {
    retunes_under_way_ += waiting_retunes_.size();
    for (const auto& retune : std::exchange(waiting_retunes_, {})) retune();
}

void Reloader::retune_ended() {
    --retunes_under_way_;
    begin_if_due();
}

void Reloader::begin_if_due() {
    if (!allowed_ || busy_ || retunes_under_way_ > 0) return;
    if (std::exchange(wanted_, false)) {
        on_begin_();
        begin([this] { return reload(); }, std::exchange(waiting_, {}));
    } else if (!adjustments_.empty()) {
        const auto next = std::move(adjustments_.front());
        adjustments_.erase(adjustments_.begin());
        begin([this, edit = next.first] { return adjusted(edit); }, {next.second});
    }
}

void Reloader::begin(std::function<Outcome()> work, std::vector<Listener> listeners) {
    in_background("reload", [this, work = std::move(work), listeners = std::move(listeners)] {
        loop_.post([this, listeners, outcome = work()] {
            busy_ = false;
            begin_retunes();
            for (const auto& listener : listeners) listener(outcome);
            on_end_(outcome);
            begin_if_due();
        });
    });
    busy_ = true;  // Only now, since a thread may not be had.
}

Reloader::Outcome Reloader::reload() const {
    try {
        refuse_pipe(recipe_.file);
        const auto changes = supervisor_.reload(read_config(recipe_));
        log::info("reloaded: {}", summary_of(changes));
        return {changes};
    } catch (const std::exception& error) {
        withdraw_keys(supervisor_);
        const bool holds = dynamic_cast<const RollbackError*>(&error) == nullptr;
        log::error("reload refused{}: {}", holds ? ", and the old config holds" : "", error.what());
        return {.error = error.what(),
                .config_is_wrong = dynamic_cast<const InputError*>(&error) != nullptr};
    }
}

Reloader::Outcome Reloader::adjusted(const Supervisor::Edit& edit) const {
    try {
        const auto changes = supervisor_.adjust(edit);
        log::info("adjusted: {}", summary_of(changes));
        return {.changes = changes, .adjusted = true};
    } catch (const std::exception& error) {
        log::warning("a change was refused: {}", error.what());
        return {.error = error.what(),
                .config_is_wrong = dynamic_cast<const InputError*>(&error) != nullptr,
                .adjusted = true};
    }
}

}  // namespace spectrad
